// server-everything behind the TypeScript SDK's own OAuth routes. Its demo provider lacks refresh, which is added here.
import { randomUUID } from "node:crypto";
import express from "express";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";

const issued = [];
const refreshable = new Map();

class Provider extends DemoInMemoryAuthProvider {
  withRefresh(tokens) {
    const refresh = randomUUID();
    refreshable.set(refresh, this.tokens.get(tokens.access_token));
    issued.push(tokens.access_token, refresh);
    return { ...tokens, refresh_token: refresh };
  }
  async exchangeAuthorizationCode(...args) {
    return this.withRefresh(await super.exchangeAuthorizationCode(...args));
  }
  async exchangeRefreshToken(client, refresh, _scopes, resource) {
    const old = refreshable.get(refresh);
    if (!refreshable.delete(refresh) || old.clientId !== client.client_id || !this.validateResource(resource)) throw new InvalidGrantError("no");
    const token = randomUUID();
    this.tokens.set(token, { ...old, token });
    return this.withRefresh({ access_token: token, token_type: "bearer", expires_in: 3600 });
  }
  async verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError("no")));
  }
}

const app = express();
const listener = app.listen(() => {
  const issuerUrl = new URL(`http://127.0.0.1:${listener.address().port}`);
  const resourceServerUrl = new URL("/mcp", issuerUrl);
  const provider = new Provider((resource) => resource?.href === resourceServerUrl.href);
  app.use(mcpAuthRouter({ provider, issuerUrl, resourceServerUrl, scopesSupported: ["mcp:tools"] }));
  app.get("/issued", (_, res) => res.json(issued));
  app.get("/expire", (_, res) => res.json(provider.tokens.clear() ?? []));
  app.get("/revoke", (_, res) => res.json(refreshable.clear() ?? []));
  const guard = requireBearerAuth({ verifier: provider, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(resourceServerUrl) });
  app.post("/mcp", guard, async (req, res) => {
    const transport = new StreamableHTTPServerTransport({});
    await createServer().server.connect(transport);
    await transport.handleRequest(req, res);
  });
});
