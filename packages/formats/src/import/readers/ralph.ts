import { linkSiblings } from "../ordering.js";
import { Fields, type Located } from "../parsers/fields.js";
import { appendSections, Source, type SourceTask } from "../source.js";
import { toTaskState } from "../status-and-priority.js";

/** Reads the `userStories` of a ralph `prd.json`. */
export function readRalph(stories: Located[], projectPath: string | undefined): Source {
  const source = new Source("ralph", "a ralph prd.json");
  // A numeric priority is the order of execution, not a level of urgency.
  const ranked = stories
    .map((story) => new Fields(story))
    .map((story) => ({ story, rank: Number(story.peek("priority")) }));
  if (ranked.every(({ rank }) => Number.isFinite(rank))) ranked.sort((a, b) => a.rank - b.rank);
  for (const { story } of ranked) source.tasks.push(readTask(story, projectPath, source));
  source.addImpliedEdges = () => linkSiblings(source.tasks);
  return source;
}

function readTask(story: Fields, projectPath: string | undefined, source: Source): SourceTask {
  const subject = story.requireText("title", "name", "description");
  const key = story.readText("id");
  const id = source.reserveId(key, subject);
  const passes = /^true$/i.test(`${story.take("passes").value ?? story.take("complete").value}`);
  const status = passes ? "completed" : story.readText("status");
  const description = appendSections(story.readProse("description"), {
    Steps: story.readProse("steps"),
    "Acceptance criteria": story.readProse("acceptanceCriteria"),
    Notes: story.readProse("notes"),
  });
  const origin = projectPath && `Source: ${projectPath}${key ? `, story ${key}` : ""}`;
  return {
    id,
    subject,
    description: [description, origin].filter(Boolean).join("\n\n"),
    ...toTaskState(status, (message) => source.warn(`${id}: ${message}.`)),
    blockedBy: ["dependsOn", "dependencies", "blockedBy"].flatMap((name) => story.readTexts(name)),
    otherFields: story.listUnread(),
    locate: story.locate,
  };
}
