// A real OpenID Connect provider on loopback. Its people and its login page are the tests'.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { default: Provider } = await import(pathToFileURL(process.argv[2]));
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
let state = { people: {} };

const client = (id, grants) => ({
  client_id: id,
  client_secret: "client secret",
  application_type: "native", // Which lets the redirect have any port.
  redirect_uris: ["http://127.0.0.1/admin/signin/callback/"],
  grant_types: ["authorization_code", ...grants],
});
const provider = new Provider(issuer, {
  clients: [client("notify", ["refresh_token"]), client("no-refresh", [])],
  jwks: { keys: [key.export({ format: "jwk" })] },
  cookies: { keys: ["cookie key"] },
  claims: { email: ["email"], profile: ["preferred_username"], groups: ["groups", "realm"] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  issueRefreshToken: (_, asking) => asking.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  findAccount: (_, sub) =>
    state.people[sub] && {
      accountId: sub,
      claims(use) {
        const { groups, ...others } = state.people[sub];
        return { sub, ...others, ...(use === state.groups_in && groups?.length && { groups }) };
      },
    },
});

async function logIn(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URL(request.url, issuer).searchParams.get("as");
  if (accountId === null) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form><label>Who <input name="as"></label><button>Go on</button></form>');
  }
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
server.on("request", async (request, response) => {
  if (request.url === "/state") {
    state = await json(request);
    response.end();
  } else if (state.is_down) response.writeHead(503).end();
  else if (request.url === "/jwks" && state.keys) response.end(JSON.stringify(state.keys));
  else if (request.url.startsWith("/interaction/")) await logIn(request, response);
  else serve(request, response);
});
console.log(`ready ${issuer}`);
