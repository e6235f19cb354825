/** The built page by file name, put here by the build. */
declare const PAGE_FILES: Record<string, string>;

const types = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };

export interface PageFile {
  type: string;
  text: string;
}

/** Everything that the browser loads, by path. */
export function pageFiles(token: string): Map<string, PageFile> {
  const files = new Map([["/", { type: "text/html", text: documentOf(token) }]]);
  for (const [name, text] of Object.entries(PAGE_FILES)) {
    files.set(`/${name}`, { type: types[name.split(".")[1] as keyof typeof types], text });
  }
  return files;
}

function documentOf(token: string): string {
  return `<!doctype html>
<html lang="en">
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
