import type { JSX } from "preact";

const ring = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const check = `${ring}M5.5 8.2l1.8 1.8 3.2-3.8`;
const pause = `${ring}M6.6 6v4M9.4 6v4`;

const paths = {
  ready: ring,
  assigned: `${ring}M8 7.2a.8.8 0 1 0 0 1.6a.8.8 0 0 0 0-1.6`,
  blocked: ring,
  on_hold: pause,
  hold: pause,
  attention: "M4 11.5V7a4 4 0 0 1 8 0v4.5zM2.5 11.5h11M7 13.7h2",
  question: `${ring}M6.4 6.5a1.6 1.6 0 1 1 2.4 1.4c-.5.3-.8.6-.8 1.1M8 11.1v.1`,
  review:
    "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8M8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6",
  in_progress: `${ring}M8 5a3 3 0 0 1 0 6zM9.3 6v4`,
  abandoned: `${ring}M8 5v3.3M8 10.8v.1`,
  completed: check,
  pending: ring,
  running: "M8 2a6 6 0 1 1-6 6",
  paused: pause,
  failed: `${ring}M6 6l4 4M10 6l-4 4`,
  killed: `${ring}M6.5 6.5h3v3h-3z`,
  board: "M2.5 3h3v10h-3zM8 3v7M10.5 3h3v8h-3z",
  graph: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  runs: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "M4 4l8 8M12 4l-8 8",
  note: "M2.5 3h11v8H7.5l-3 2.5V11h-2z",
  subtasks: "M4 2.5V12h3M4 6.5h3M9.5 6.5H13M9.5 12H13",
  retry: "M13 8a5 5 0 1 1-1.7-3.8L13 5.8M13 2.5v3.3H9.7",
  edit: "M3 13l.6-2.9 7.4-7.4 2.3 2.3-7.4 7.4zM9.5 4.2l2.3 2.3",
  chevron: "M6 4l4 4-4 4",
  theme: "M13.5 9.6A5.8 5.8 0 1 1 6.4 2.5a5 5 0 0 0 7.1 7.1z",
};

export type IconName = keyof typeof paths;

/** Decorative: the text beside it says the same, so screen readers skip it. */
export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon is-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  /** Draws a border, for a button that floats over other content. */
  isOutlined?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, isOutlined, onClick }: IconButtonProps): JSX.Element {
  const classes = isOutlined ? "square" : "quiet square";
  return (
    <button type="button" class={classes} aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
