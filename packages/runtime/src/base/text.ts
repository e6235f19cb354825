import { plainText } from "@tasks/process/child";

/** Text that is safe between XML tags. */
export function escapeXml(text: string): string {
  return plainText(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
