export interface RequestUsage {
  input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  output_tokens?: number | null;
}

interface ContentBlock {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
}

export interface ModelMessage {
  id?: string;
  content?: string | ContentBlock[];
  usage?: RequestUsage;
}

interface ModelUsage {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
  costUSD?: number;
}

/** The parts of a stream-json event that are read. Other types and fields are ignored. */
export interface AgentMessage {
  type: string;
  subtype?: string;
  session_id?: string;
  /** Set on a subagent's messages. */
  parent_tool_use_id?: string | null;
  message?: ModelMessage;
  /** On an assistant message that stands for an API error, such as `authentication_failed`. */
  error?: string;
  event?: { type: string; message?: ModelMessage; usage?: RequestUsage };
  rate_limit_info?: { status?: string; resetsAt?: number };
  /** On a `permission_denied` message, which comes as soon as a tool is refused. */
  tool_name?: string;
  summary?: string;

  // The rest is on the `result` message.
  result?: string;
  is_error?: boolean;
  errors?: string[];
  stop_reason?: string | null;
  terminal_reason?: string;
  api_error_status?: number | null;
  permission_denials?: { tool_name: string; tool_input?: { file_path?: unknown } }[];
  usage?: RequestUsage;
  /** These two count the whole session, including the runs before a resume. */
  modelUsage?: Record<string, ModelUsage>;
  total_cost_usd?: number;
  model_usage_since_last_result?: Record<string, ModelUsage>;
}
