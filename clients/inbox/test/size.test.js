import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

const MAX_BYTES = 10_000;

test("the whole store is under 10 KB, minified and gzipped", async (t) => {
  const entry = fileURLToPath(new URL("../../../inbox/static/inbox/store/index.js", import.meta.url));
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, minify: true, format: "esm", target: "es2022", write: false });
  const size = gzipSync(outputFiles[0].contents).length;
  t.diagnostic(`${size} bytes`);
  assert.match(outputFiles[0].text, /as InboxStore/);
  assert.ok(size < MAX_BYTES, `${size} bytes`);
});
