import type { JSX } from "preact";
import { Icon } from "../components/icon.js";
import { PagedList } from "../components/paged-list.js";
import { Section } from "../components/panel.js";
import { tasks } from "../state/list.js";
import { linkToTask } from "../state/route.js";
import { getDisplayState, stateNames } from "../state/stages.js";

export function TaskLink(props: { id: string; archivedSubject?: string }): JSX.Element {
  const { id, archivedSubject } = props;
  const card = tasks.value.items.get(id);
  const state = card && getDisplayState(card);
  return (
    <a class="link-row" href={linkToTask(id)}>
      <Icon name={state ?? "minus"} />
      <span class="id">#{id}</span>
      <span class="truncate">{card?.subject ?? archivedSubject ?? "Not in the working list"}</span>
      {state && <span class="sr-only">, {stateNames[state]}</span>}
      {!card && archivedSubject && <span class="label">Archived</span>}
    </a>
  );
}

interface TaskLinksProps {
  title: string;
  ids?: string[];
  archivedSubjects: Record<string, string>;
}

export function TaskLinks({
  title,
  ids = [],
  archivedSubjects,
}: TaskLinksProps): JSX.Element | null {
  if (ids.length === 0) return null;
  return (
    <Section title={title} count={ids.length > 1 ? ids.length : undefined}>
      <PagedList class="links" items={ids} pageSize={8}>
        {(id) => (
          <li key={id}>
            <TaskLink id={id} archivedSubject={archivedSubjects[id]} />
          </li>
        )}
      </PagedList>
    </Section>
  );
}
