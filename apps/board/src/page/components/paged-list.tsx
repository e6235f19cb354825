import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatNumber } from "./format.js";

interface PagedListProps<Item> {
  items: readonly Item[];
  class: string;
  /** How many to show at first, and to add each time. */
  pageSize: number;
  /** Loads the next page when the end scrolls into view. */
  loadsOnScroll?: boolean;
  children: (item: Item, position: number) => ComponentChildren;
}

/** Renders a list one page at a time, so that a long one is as quick to open as a short one. */
export function PagedList<Item>(props: PagedListProps<Item>): JSX.Element {
  const { items, pageSize, loadsOnScroll } = props;
  const [limit, setLimit] = useState(pageSize);
  const more = useRef<HTMLButtonElement>(null);
  const hasMore = items.length > limit;

  useEffect(() => {
    if (!loadsOnScroll || !hasMore || !more.current) return;
    const observer = new IntersectionObserver(([entry]) => {
      if (entry?.isIntersecting) setLimit(limit + pageSize);
    });
    observer.observe(more.current);
    return () => observer.disconnect();
  }, [loadsOnScroll, hasMore, limit, pageSize]);

  return (
    <>
      <ul class={props.class}>{items.slice(0, limit).map(props.children)}</ul>
      {hasMore && (
        <button
          type="button"
          class="quiet more"
          ref={more}
          tabIndex={loadsOnScroll ? -1 : 0}
          onClick={() => setLimit(loadsOnScroll ? limit + pageSize : limit * 4)}
        >
          Show more ({formatNumber(items.length - limit)} left)
        </button>
      )}
    </>
  );
}
