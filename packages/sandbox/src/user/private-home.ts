import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { getStats, isInside } from "../paths.js";

/**
 * Links each opened path of the user's home into a private one, so that `~/.npmrc` is found there.
 * A link grants nothing by itself. Confined commands write to this folder, so nothing that is
 * already in it is followed or replaced.
 */
export function linkIntoHome(privateHome: string, home: string, locations: string[]): void {
  mkdirSync(privateHome, { recursive: true, mode: 0o700 });
  const inHome = locations.filter(
    (each) => each !== home && isInside(home, each) && getStats(each),
  );
  for (const location of inHome.sort((a, b) => a.length - b.length)) {
    const names = path.relative(home, location).split("/");
    let current = privateHome;
    try {
      for (const [index, name] of names.entries()) {
        current = path.join(current, name);
        const stats = getStats(current);
        if (stats && !stats.isDirectory()) break;
        if (stats) continue;
        if (index < names.length - 1) mkdirSync(current);
        else symlinkSync(location, current);
      }
    } catch (error) {
      // Another process is making the same links.
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}
