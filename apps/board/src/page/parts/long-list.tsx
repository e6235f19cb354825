import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { number } from "./words.js";

interface LongListProps<Item> {
  items: readonly Item[];
  class: string;
  /** How many to show at first, and to add each time. */
  step: number;
  /** Adds more as the end scrolls into view, with no click. */
  growsOnScroll?: boolean;
  children: (item: Item, position: number) => ComponentChildren;
}

/** A list that draws only its start, so that its length costs nothing until it is read. */
export function LongList<Item>(props: LongListProps<Item>): JSX.Element {
  const { items, step, growsOnScroll } = props;
  const [limit, setLimit] = useState(step);
  const more = useRef<HTMLButtonElement>(null);
  const hasMore = items.length > limit;

  useEffect(() => {
    if (!growsOnScroll || !hasMore || !more.current) return;
    const observer = new IntersectionObserver(([entry]) => {
      if (entry?.isIntersecting) setLimit(limit + step);
    });
    observer.observe(more.current);
    return () => observer.disconnect();
  }, [growsOnScroll, hasMore, limit, step]);

  return (
    <>
      <ul class={props.class}>{items.slice(0, limit).map(props.children)}</ul>
      {hasMore && (
        <button
          type="button"
          class="quiet more"
          ref={more}
          tabIndex={growsOnScroll ? -1 : 0}
          onClick={() => setLimit(growsOnScroll ? limit + step : limit * 4)}
        >
          Show more ({number(items.length - limit)} left)
        </button>
      )}
    </>
  );
}
