import type { JSX } from "preact";
import { normalPriority, priorityNames } from "../state/stages.js";
import { Icon, type IconName } from "./icon.js";

const avatarColours = 6;

export function Agent({ name }: { name: string }): JSX.Element {
  const hash = [...name].reduce(
    (sum, character) => (sum * 17 + (character.codePointAt(0) ?? 0)) % 997,
    0,
  );
  return (
    <span class="agent">
      <span
        class={`avatar colour-${hash % avatarColours}`}
        data-initial={[...name][0]}
        aria-hidden="true"
      />
      <bdi>{name}</bdi>
    </span>
  );
}

export function Priority({ value }: { value: number }): JSX.Element | null {
  if (value === normalPriority) return null;
  return (
    <span class={`priority p${value}`} title={priorityNames[value]}>
      P{value}
    </span>
  );
}

export function Labels({ labels = [] }: { labels?: string[] }): JSX.Element {
  return (
    <>
      {labels.map((label) => (
        <bdi class="label" key={label}>
          {label}
        </bdi>
      ))}
    </>
  );
}

export function Status({ name, children }: { name: IconName; children: string }): JSX.Element {
  return (
    <span class={`status is-${name}`}>
      <Icon name={name} />
      {children}
    </span>
  );
}
