/** What a heading says about its section. */
export type HeadingKind = "task" | "step" | "phase" | "task-list" | "non-task";

const chineseNumber = "[一二三四五六七八九十零]+";
const englishNumber = "one|two|three|four|five|six|seven|eight|nine|ten";
const number = String.raw`(?:[\s#-]*(?:\d|${chineseNumber}(?!\p{L}))|\s(?:[ivx]+|[a-h]|[a-z]{1,3}-?\d+|${englishNumber})(?![\p{L}]))`;

/** Matches a word with a number, as in `Phase 2`, or a Chinese form such as `第二阶段`. */
function numbered(words: string, suffixes: string, bareSuffixes?: string): RegExp {
  const suffixed = String.raw`第\s*(?:[\d.-]+|${chineseNumber})\s*(?:${suffixes})`;
  // `2단계` is the second phase, but `5步` means "five steps".
  const bare = bareSuffixes ? String.raw`|\d+(?:${bareSuffixes})` : "";
  return new RegExp(`^(?:(?:${words})${number}|${suffixed}${bare})`, "u");
}

/** Matches a heading that is one of the phrases, optionally followed by a remark in parentheses. */
function whole(...phrases: string[]): RegExp {
  return new RegExp(String.raw`^(?:${phrases.join("|")})\s*(?:[(（].*)?$`, "u");
}

const patterns: Record<HeadingKind, RegExp> = {
  task: numbered(
    "story(?= \\d+\\.\\d)|task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク|작업|태스크",
    "项任务",
  ),
  step: numbered("step|paso|passo|étape|schritt|шаг|bước|步骤|步驟|ステップ", "步"),
  phase: numbered(
    "phase|stage|milestone|sprint|iteration|week|fase|faza|faz|etapa|etap|этап|фаза|tahap|giai đoạn|阶段|階段|里程碑|フェーズ|단계",
    "阶段|階段|段階|周|단계",
    "阶段|階段|段階|단계",
  ),
  "task-list": whole(
    "(?:implementation |next |remaining )?(?:tasks|steps)(?: ?/ ?subtasks)?|task list|to-?dos?|action items",
    "tareas|tarefas|tâches|aufgaben|задачи|任务(?:列表|清单)?|(?:实施|实现|开发)?步骤|タスク(?:一覧)?|작업",
  ),
  "non-task": whole(
    "(?:non[- ]?)?goals?(?: (?:and|&|/) (?:non[- ]?goals|constraints|scope))?|objectives?|(?:out of|not in) scope",
    "(?:\\S+ )?(?:success|acceptance|exit|completion|done) (?:criteria|metrics)(?: (?:by|for|per) .*)?|definition of done",
    "open questions|(?:guiding |design )?principles|risks|assumptions|constraints",
    "objetivos|(?:crit[eé]rios|critères) d.*|objectifs|(?:nicht-)?ziele|akzeptanzkriterien|цели|критерии .*",
    "非?目[标標]|.{0,4}(?:验收|成功|完成)(?:标准|条件|指标|清单)|验收|原则|风险|(?:成功|完了|受け入れ)(?:基準|条件)",
    "목표|(?:성공|완료|인수|수용) ?(?:기준|조건)",
  ),
};

/** Fewer words than a status field accepts, because a heading such as "Testing" names a topic. */
const statusPatterns = Object.entries({
  completed: whole(
    "(?:recently )?(?:done|completed?|finished|shipped)|已完成|完了|완료|hecho|concluído|erledigt",
  ),
  in_progress: whole("in[- ]progress|doing|wip|进行中|進行中|진행 ?중|en progreso|em andamento"),
  blocked: whole("blocked|阻塞"),
  deferred: whole(
    "on hold|deferred|postponed|someday|icebox|future(?: work| enhancements| improvements| ideas)?|暂缓|保留",
  ),
  cancelled: whole("cancell?ed|won['’]?t (?:do|fix)|已取消"),
  pending: whole("to[- ]?do|planned|backlog|(?:up )?next|pending|not started|待办|未开始|计划中"),
});

const laterWords =
  "future|optional|opcional|deferred|postponed|later|stretch(?: goal)?|post[- ](?:mvp|launch)|可选|暂缓|オプション|任意|선택";
const laterRemark = String.raw`[(（[](?:${laterWords})(?:(?:[,，/]| [-–—])[^)）\]]*)?[)）\]]`;
/** A remark after a heading's number or at its end, as in `Phase 4: Plugins (post-MVP)`. */
const deferredRemark = new RegExp(String.raw`^\S+ ?[\w.]*[:： ]*${laterRemark}|${laterRemark}$`);

/** A heading such as "Review checklist", whose items check other work. */
export const checklistHeading =
  /checklist|verification|validation|prerequisites|检查|チェックリスト|체크리스트/i;

/** Removes emphasis, emoji, an outline number, a final colon and letter case. */
export function normalizeHeading(title: string): string {
  return title
    .normalize("NFC")
    .toLowerCase()
    .replace(/[*_`~\p{Extended_Pictographic}✓]|\uFE0F|\u200D/gu, "")
    .replace(/\s+/g, " ")
    .replace(new RegExp(String.raw`^ ?(?:[\d.]+[.)]? |\d+[.、] ?|${chineseNumber}、 ?)?`), "")
    .replace(/[:： #]+$/, "");
}

/** Splits a task, step or phase heading into its label, such as `phase 2.1`, and the rest. */
export function splitLabel(title: string): { label?: string; rest: string } {
  const text = normalizeHeading(title);
  const start = patterns.task.exec(text) ?? patterns.step.exec(text) ?? patterns.phase.exec(text);
  if (!start) return { rest: text };
  const rest = text.slice(start[0].length).replace(/^\w*(?:[.-]\d\w*)*/, "");
  return { label: text.slice(0, text.length - rest.length), rest };
}

export function classifyHeading(title: string): { kind?: HeadingKind; status?: string } {
  const text = normalizeHeading(title);
  const kind = (Object.keys(patterns) as HeadingKind[]).find((each) => patterns[each].test(text));
  if (kind && kind !== "non-task" && deferredRemark.test(text)) return { kind, status: "deferred" };
  return {
    kind,
    status: statusPatterns.find(([, pattern]) => pattern.test(text))?.[0],
  };
}
