import type { Locks } from "@tasks/process/locks";

export interface SlotNumber {
  /** `TASK_SLOT`: the smallest number from 1 that no other running step on any list has. */
  number: number;
  release(): void;
}

export function takeSlotNumber(locks: Locks): SlotNumber {
  let number = 1;
  while (!locks.tryLock(`slot-${number}`)) number++;
  return { number, release: () => locks.unlock(`slot-${number}`) };
}
