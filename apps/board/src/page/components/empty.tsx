import type { ComponentChildren, JSX } from "preact";
import { Icon, type IconName } from "./icon.js";

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function NoMatch({ noun, onClear }: { noun: string; onClear: () => void }): JSX.Element {
  return (
    <Empty icon="search" title={`No ${noun} matches`}>
      <button type="button" onClick={onClear}>
        Clear the filters
      </button>
    </Empty>
  );
}
