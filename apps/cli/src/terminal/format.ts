/** `1,234`. Not `toLocaleString`, whose first call takes milliseconds. */
export function formatNumber(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 task`, `3 tasks`. */
export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The two largest units: `8s`, `2m 05s`, `3h 10m`, `2d 4h`. */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  const padded = (value: number): string => String(value % 60).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${padded(seconds)}s`;
  if (hours < 24) return `${hours}h ${padded(minutes)}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** `2027-01-02 08:54:11`, in local time. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? "?" : local.toISOString().slice(0, 19).replace("T", " ");
}
