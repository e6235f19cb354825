import { limits } from "@tasks/core";
import { CsvError, type Info, parse } from "csv-parse/sync";
import { groupBy } from "../../group-by.js";
import { ImportError } from "../import-error.js";
import { assertWithinLimit } from "../import-limits.js";
import type { Located } from "./fields.js";
import type { TextFile } from "./text-file.js";

export interface CsvTable {
  header: string[];
  /** Each row as an object, without its empty cells. A repeated column gives an array. */
  records: Located[];
}

export interface CsvHeader {
  cells: string[];
  delimiter: string;
  line: number;
}

const delimiters = [",", ";", "\t", "|"];
const maxLinesAboveHeader = 10;
const maxHeaderLength = 200_000;

/**
 * Finds the header and the delimiter. A title or Excel's `sep=` line can come before the header.
 */
export function findCsvHeader(
  text: string,
  isHeader: (cells: string[]) => boolean,
): CsvHeader | undefined {
  const lines = text.slice(0, maxHeaderLength).split("\n", maxLinesAboveHeader + 1);
  for (const [index, line] of lines.entries()) {
    const isMarkdown =
      /^\s*(?:[-*+] |\||```)/.test(line) || /^[ |:]*--[- |:]*$/.test(lines[index + 1] ?? "");
    if (isMarkdown) return undefined;
    for (const delimiter of delimiters) {
      const [cells]: string[][] = parse(line, {
        delimiter,
        relax_quotes: true,
        skip_records_with_error: true,
      });
      if (cells && isHeader(cells)) return { cells, delimiter, line: index + 1 };
    }
  }
  return undefined;
}

export function parseCsv(file: TextFile, { cells, delimiter, line }: CsvHeader): CsvTable {
  const header = cells.map((cell) => cell.trim());
  const records: Located[] = [];
  const addRecord = (row: string[], { lines: lastLine }: Info): null => {
    const firstLine = row.reduce((at, cell) => at - (cell.match(/\n/g)?.length ?? 0), lastLine);
    const locate = (): string => `${file.name}:${firstLine}`;
    const surplus = row[header.length]?.replaceAll(delimiter, "").replaceAll('""', "");
    const filled = [...row.slice(0, header.length).entries()].filter(
      ([, cell]) => cell.trim() !== "",
    );
    if (surplus?.trim()) {
      throw new ImportError(locate(), `this row has more cells than the header's ${header.length}`);
    }
    const isRepeatedHeader = header.every((name, column) => name === row[column]?.trim());
    if (filled.length === 0 || isRepeatedHeader) return null;
    const entries = [...groupBy(filled, ([column]) => header[column])].map(([name, group]) => {
      const values = group.map(([, cell]) => cell);
      return [name, values.length > 1 ? values : values[0]];
    });
    assertWithinLimit(
      "tasks",
      records.push({ value: Object.fromEntries(entries), locate }),
      locate,
    );
    return null;
  };

  try {
    parse(file.text, {
      delimiter,
      from_line: line + 1,
      // Together these bound the memory for one row. Surplus cells arrive as one.
      ignore_last_delimiters: header.length + 1,
      max_record_size: 4 * limits.taskBytes,
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      on_record: addRecord,
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new ImportError(`${file.name}:${error.lines}`, `not valid CSV (${error.message})`);
  }
  return { header, records };
}
