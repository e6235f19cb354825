import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { closePanel } from "../state/route.js";
import { restoreFocus } from "./focus.js";
import { formatNumber } from "./format.js";
import { IconButton } from "./icon.js";

interface PanelProps {
  /** The task or run that it shows. */
  id: string;
  label: string;
  heading: ComponentChildren;
  size?: "wide" | "full";
  children: ComponentChildren;
}

/** The detail beside a view. It takes the focus, and returns it to the item when it closes. */
export function Panel({ id, label, heading, size, children }: PanelProps): JSX.Element {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    panel.current?.focus();
    return () => void requestAnimationFrame(() => restoreFocus(id));
  }, [id]);

  return (
    <section class={`panel ${size ?? ""}`} aria-label={label} tabIndex={-1} ref={panel}>
      <div class="panel-heading">
        <div class="panel-title">{heading}</div>
        <IconButton icon="close" label="Close" onClick={closePanel} />
      </div>
      {children}
    </section>
  );
}

const longTitleLength = 140;

export function Title({ children }: { children: string }): JSX.Element {
  return <h2 class={children.length > longTitleLength ? "long" : undefined}>{children}</h2>;
}

export function Fact({
  name,
  children,
}: {
  name: string;
  children: ComponentChildren;
}): JSX.Element | null {
  return children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;
}

interface SectionProps {
  title: string;
  count?: number;
  children: ComponentChildren;
}

export function Section({ title, count, children }: SectionProps): JSX.Element {
  return (
    <section>
      <h3>
        {title} {count ? <span class="count">{formatNumber(count)}</span> : null}
      </h3>
      {children}
    </section>
  );
}
