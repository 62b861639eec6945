import { defineConfig } from "vite";

const { NOTIFY_URL, NOTIFY_API_KEY } = process.env;
if (!NOTIFY_URL) throw new Error("Set NOTIFY_URL to Notify's address.");

/** Stands in for your back end, which keeps the API key and knows who is signed in. Here it is always Ada. */
function serveTokens({ middlewares }) {
  if (!NOTIFY_API_KEY) throw new Error("Set NOTIFY_API_KEY to a key of your app.");
  middlewares.use("/notify-token", async (request, response, fail) => {
    try {
      const answer = await fetch(new URL("/api/v1/recipients/ada/token", NOTIFY_URL), {
        method: "POST",
        headers: { Authorization: `Bearer ${NOTIFY_API_KEY}` },
      });
      if (!answer.ok) throw new Error(`Notify gave no token: ${await answer.text()}`);
      response.setHeader("Cache-Control", "no-store");
      response.end((await answer.json()).token);
    } catch (error) {
      fail(error);
    }
  });
}

export default defineConfig({
  define: { NOTIFY_URL: JSON.stringify(NOTIFY_URL) },
  plugins: [{ name: "notify-tokens", configureServer: serveTokens, configurePreviewServer: serveTokens }],
});
