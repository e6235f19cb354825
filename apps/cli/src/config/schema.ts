import { configOptions, profileOptions, type Setting } from "../work/options.js";

/** The JSON Schema of `tasks.config.json`, for editors. The build writes it to `dist`. */
export function createConfigSchema(): object {
  const { properties, ...root } = describeObject(configOptions);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "tasks.config.json",
    description: "The options of tasks work. Flags override them.",
    // These two make VS Code accept what the CLI accepts.
    allowComments: true,
    allowTrailingCommas: true,
    ...root,
    properties: {
      $schema: { type: "string" },
      ...properties,
      profiles: {
        description: "By label: what differs for the tasks that have that label",
        type: "object",
        additionalProperties: describeObject(profileOptions),
      },
    },
  };
}

/** The JSON type of a setting's value, or of each item if it takes several. */
export function getJsonType({
  value,
  number,
}: Setting): "boolean" | "string" | "integer" | "number" {
  return number?.type ?? (value ? "string" : "boolean");
}

function describeObject(options: Record<string, Setting>): {
  type: "object";
  additionalProperties: false;
  properties: object;
} {
  const properties = Object.entries(options).map(([key, option]) => {
    const one = { type: getJsonType(option), ...option.number, enum: option.choices };
    return [
      key,
      { description: option.help, ...(option.many ? { type: "array", items: one } : one) },
    ];
  });
  return {
    type: "object",
    additionalProperties: false,
    properties: Object.fromEntries(properties),
  };
}
