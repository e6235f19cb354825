// The parts of Codex's app-server protocol that are read. `codex app-server generate-ts` prints
// the whole of it.

export interface CodexItem {
  type: string;
  id: string;
  text?: string;
  command?: string;
  query?: string;
  server?: string;
  tool?: string;
  changes?: { path: string; kind?: { move_path?: string | null } }[];
}

export interface CodexTurn {
  status: string;
  error?: {
    message: string;
    /** A name, or an object whose one key is the name. */
    codexErrorInfo?: string | Record<string, { httpStatusCode?: number | null }> | null;
  } | null;
}

export interface CodexTokenUsage {
  total: { totalTokens: number };
  /** Input includes cached tokens, and output includes reasoning. */
  last: { inputTokens: number; outputTokens: number };
}

interface RateLimitWindow {
  usedPercent: number;
  /** In seconds since 1970. */
  resetsAt?: number | null;
}

export interface CodexParams {
  threadId?: string;
  itemId?: string;
  item?: CodexItem;
  turn?: CodexTurn;
  tokenUsage?: CodexTokenUsage;
  rateLimits?: { primary?: RateLimitWindow | null; secondary?: RateLimitWindow | null };
  /** A run of a hook. */
  run?: { status: string };
}

export interface CodexConfig {
  projects?: Record<string, { trust_level?: string }> | null;
  mcp_servers?: Record<string, object> | null;
  skills?: { config?: object[] } | null;
}

export interface CodexResult {
  config?: CodexConfig;
  thread?: { id: string };
}

/** A JSON-RPC request, notification or response. */
export interface CodexMessage {
  id?: string | number;
  method?: string;
  params?: CodexParams;
  result?: CodexResult;
  error?: { message: string };
}
