// Gives a model the task tools in the AI SDK. `model` is any AI SDK language model.
import { createTaskToolbox, toAiSdkTools } from "@tasks/tools";
import { generateText, jsonSchema, stepCountIs } from "ai";

export function runAgent({ list, model, prompt }) {
  const tools = toAiSdkTools(createTaskToolbox(list), jsonSchema);
  return generateText({ model, prompt, tools, stopWhen: stepCountIs(50) });
}
