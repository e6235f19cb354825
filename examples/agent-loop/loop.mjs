// An agent loop that mounts the task tools. Messages are in the shape of Anthropic's Messages API.
import {
  createTaskTools,
  createToolbox,
  isTaskReminderDue,
  mailboxNotices,
  taskReminder,
} from "@tasks/tools";

/**
 * Runs until the model stops calling tools, and returns the conversation.
 * `model({ messages, tools })` resolves to `{ content }`, as `messages.create` does.
 */
export async function runAgent({ list, model, prompt, tools = [] }) {
  const toolbox = createToolbox({
    tools: [...createTaskTools(list), ...tools],
    notices: [mailboxNotices(list)],
  });
  const offers = toolbox.offers().map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: inputSchema,
  }));
  const messages = [{ role: "user", content: prompt }];

  for (;;) {
    if (isTaskReminderDue(messages)) {
      const { role, content } = taskReminder(messages, (await list.list()).tasks);
      messages.push({ role, content });
    }
    const { content } = await model({ messages, tools: offers });
    messages.push({ role: "assistant", content });

    const results = [];
    for (const { id, name, input } of content.filter(({ type }) => type === "tool_use")) {
      const { text, isError } = await toolbox.call(name, input);
      results.push({ type: "tool_result", tool_use_id: id, content: text, is_error: isError });
    }
    if (results.length === 0) return messages;
    messages.push({ role: "user", content: results });
  }
}
