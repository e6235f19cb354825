import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { Credentials } from "./secrets.js";

/** The built page by file name. The build inlines it: see tsup.config.ts. */
declare const PAGE_FILES: Record<string, string>;

/** Serves everything that the browser loads. */
export function createPageRoutes(credentials: Credentials): Hono {
  const routes = new Hono().get("/", (context) => context.html(renderDocument(credentials)));
  for (const [name, text] of Object.entries(PAGE_FILES)) {
    const headers = { "Content-Type": getMimeType(name) ?? "text/plain" };
    routes.get(`/${name}`, (context) => context.body(text, 200, headers));
  }
  return routes;
}

function renderDocument({ token, key, storageId }: Credentials): string {
  return `<!doctype html>
<html lang="en" data-key="${key}" data-storage-id="${storageId}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tasks</title>
<link rel="icon" href="icon.svg?token=${token}">
<link rel="stylesheet" href="style.css?token=${token}">
<script defer src="app.js?token=${token}"></script>
<body><noscript>The board needs JavaScript.</noscript></body>
</html>
`;
}
