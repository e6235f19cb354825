const numbers = new Intl.NumberFormat("en");

export function number(value: number): string {
  return numbers.format(value);
}

/** Such as "1 task" and "3,000 tasks". */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "#1, #2, #3 and 7 more". */
export function someIds(ids: string[]): string {
  const named = ids.slice(0, 3).map((id) => `#${id}`);
  return named.join(", ") + (ids.length > 3 ? ` and ${number(ids.length - 3)} more` : "");
}
