/** The client: two typed methods that reach every route, and a short one for each common call. */
import { Connection, type Call, type CallOptions, type ClientOptions } from "./connection.js";
import { tenantText, tokenTenant } from "./encoding.js";
import { NotifyError } from "./errors.js";
import type { Arguments, Body, Id, Item, ListPath, Method, PathOf, Query, Result } from "./routes.js";
import type { Broadcast, BroadcastFields, EventFields, Schemas, Send } from "./types.js";

interface SendOptions extends CallOptions {
  /** Name it, and the message goes out once even if your own job runs twice. */
  idempotencyKey?: string;
}

interface TenantOptions extends CallOptions {
  /** Keeps the call to this tenant. */
  tenant?: Id;
}

interface JoinOptions extends CallOptions {
  resubscribe?: boolean;
}

interface RequestOptions extends SendOptions, TenantOptions {
  /** Whose inbox or preferences the call is about. */
  recipient?: Id;
}

/** The last argument, which can be left out when the route needs nothing. */
type Rest<Options> = object extends Options ? [options?: Options] : [options: Options];
type Filters<P extends PathOf<"GET">> = Omit<Query<"GET", P>, "tenant"> & TenantOptions;

/** Make one, and share it. Fields and results have the API's names. */
export class Notify {
  readonly #connection: Connection;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options);
  }

  /** Call any route under `/api/v1`, by its path in the OpenAPI document. */
  request<M extends Method, P extends PathOf<M>>(
    method: M,
    route: P,
    ...[options]: Rest<Arguments<M, P> & RequestOptions>
  ): Promise<Result<M, P>> {
    return this.#call(method, route, (options ?? {}) as Call);
  }

  /** Every item of any list. A page is fetched when the one before it has been read. */
  async *paginate<P extends ListPath>(
    route: P,
    ...[options]: Rest<Arguments<"GET", P> & RequestOptions>
  ): AsyncGenerator<Item<P>, void> {
    let call = (options ?? {}) as Call;
    for (;;) {
      const page = await this.#connection.call("GET", route, call);
      const { items, next_page_token: token } = Object(page);
      if (!Array.isArray(items)) throw NotifyError.fromAnswer(route, 200, JSON.stringify(page) ?? "");
      yield* items;
      if (!token) return;
      call = { ...call, query: { ...call.query, page_token: token } };
    }
  }

  /** Send one notification, or start a workflow, for up to 1,000 targets. */
  send(fields: Send, options?: SendOptions): Promise<Schemas["NotificationOut"]> {
    return this.#call("POST", "/notifications", { ...options, body: fields });
  }

  /** Up to 1,000 sends. A bad item throws nothing: it is listed in `failed`. */
  sendBatch(
    items: readonly Send[],
    { group, ...options }: SendOptions & { group?: Id } = {},
  ): Promise<Schemas["BatchOut"]> {
    return this.#call("POST", "/notifications/batch", { ...options, body: { items, group } });
  }

  /** A notification, with its current status and counts. */
  getNotification(id: string, options?: CallOptions) {
    return this.request("GET", "/notifications/{id}", { ...options, path: { id } });
  }

  /** Every notification that fits, newest first. */
  listNotifications({ signal, ...query }: Query<"GET", "/notifications"> & CallOptions = {}) {
    return this.paginate("/notifications", { signal, query });
  }

  /** Hide a notification's inbox copies, and stop what has not gone out. */
  recall(id: string, { reason, ...options }: CallOptions & { reason?: string } = {}) {
    return this.request("POST", "/notifications/{id}/recall", { ...options, path: { id }, body: { reason } });
  }

  /** Start sending to an audience. With `dry_run`, only count it. */
  broadcast(fields: BroadcastFields & { dry_run: true }, options?: SendOptions): Promise<Schemas["DryRunOut"]>;
  broadcast(fields: BroadcastFields & { dry_run?: false }, options?: SendOptions): Promise<Broadcast>;
  broadcast(fields: BroadcastFields, options?: SendOptions): Promise<Broadcast | Schemas["DryRunOut"]>;
  broadcast(fields: BroadcastFields, options?: SendOptions) {
    return this.#call("POST", "/broadcasts", { ...options, body: fields });
  }

  /** Hand an event to the app's rules. Its `id` is by default the call's idempotency key. */
  publishEvent(event: EventFields, options: SendOptions = {}) {
    const idempotencyKey = options.idempotencyKey ?? crypto.randomUUID();
    const body = { ...event, id: event.id ?? idempotencyKey };
    return this.request("POST", "/events", { ...options, idempotencyKey, body });
  }

  /** Create the recipient, or merge these fields in. A key without `read` gets back only `id` and `updated_at`. */
  putRecipient(id: Id, fields: Body<"PUT", "/recipients/{id}"> = {}, options?: CallOptions) {
    return this.request("PUT", "/recipients/{id}", { ...options, path: { id }, body: fields });
  }

  getRecipient(id: Id, options?: CallOptions) {
    return this.request("GET", "/recipients/{id}", { ...options, path: { id } });
  }

  listRecipients({ signal, ...query }: Query<"GET", "/recipients"> & CallOptions = {}) {
    return this.paginate("/recipients", { signal, query });
  }

  /** Stop what waits for the person, and erase their data. */
  eraseRecipient(id: Id, options?: CallOptions) {
    return this.request("DELETE", "/recipients/{id}", { ...options, path: { id } });
  }

  /** A token for one person's inbox and preferences. `recipientToken` signs one with no call. */
  async createToken(id: Id, options: TenantOptions & { ttlSeconds?: number } = {}) {
    const { signal, ttlSeconds } = options;
    const body = { tenant: tokenTenant(options), ttl_seconds: ttlSeconds };
    return this.request("POST", "/recipients/{id}/token", { signal, path: { id }, body });
  }

  /** A person's messages, newest first. With `tenant`, that tenant's and those with none. */
  listMessages(recipient: Id, { signal, tenant, ...query }: Filters<"/messages"> = {}) {
    return this.paginate("/messages", { signal, recipient, tenant, query });
  }

  /** A person's badge, and its part in each tenant. */
  countUnread(recipient: Id, { signal, tenant, ...query }: Filters<"/messages/unread-count"> = {}) {
    return this.request("GET", "/messages/unread-count", { signal, recipient, tenant, query });
  }

  markRead(recipient: Id, id: string, options?: TenantOptions) {
    return this.request("POST", "/messages/{id}/read", { ...options, recipient, path: { id } });
  }

  getPreferences(recipient: Id, options?: TenantOptions) {
    return this.request("GET", "/preferences", { ...options, recipient });
  }

  /** Merge these choices into a person's preferences. */
  updatePreferences(recipient: Id, fields: Body<"PUT", "/preferences">, options?: TenantOptions) {
    return this.request("PUT", "/preferences", { ...options, recipient, body: fields });
  }

  /** Create the tenant, or merge these fields in. */
  putTenant(id: Id, fields: Body<"PUT", "/tenants/{id}"> = {}, options?: CallOptions) {
    return this.request("PUT", "/tenants/{id}", { ...options, path: { id }, body: fields });
  }

  getTenant(id: Id, options?: CallOptions) {
    return this.request("GET", "/tenants/{id}", { ...options, path: { id } });
  }

  listTenants({ signal, ...query }: Query<"GET", "/tenants"> & CallOptions = {}) {
    return this.paginate("/tenants", { signal, query });
  }

  /** Stop what waits in the tenant, and erase its messages, choices and accounts. */
  eraseTenant(id: Id, options?: CallOptions) {
    return this.request("DELETE", "/tenants/{id}", { ...options, path: { id } });
  }

  createTopic(fields: Body<"POST", "/topics">, options?: CallOptions) {
    return this.request("POST", "/topics", { ...options, body: fields });
  }

  getTopic(code: string, options?: CallOptions) {
    return this.request("GET", "/topics/{code}", { ...options, path: { code } });
  }

  listTopics({ signal, ...query }: Query<"GET", "/topics"> & CallOptions = {}) {
    return this.paginate("/topics", { signal, query });
  }

  updateTopic(code: string, fields: Body<"PATCH", "/topics/{code}">, options?: CallOptions) {
    return this.request("PATCH", "/topics/{code}", { ...options, path: { code }, body: fields });
  }

  deleteTopic(code: string, options?: CallOptions) {
    return this.request("DELETE", "/topics/{code}", { ...options, path: { code } });
  }

  /** Add people to a list, which broadcasts reach. Those who left it stay out, unless `resubscribe` is set. */
  addSubscribers(code: string, recipients: Id[], { signal, resubscribe }: JoinOptions = {}) {
    const body = { recipients, kind: "list", resubscribe } as const;
    return this.request("POST", "/topics/{code}/subscribers", { signal, path: { code }, body });
  }

  removeSubscribers(code: string, recipients: Id[], options?: CallOptions) {
    const body = { recipients, kind: "list" } as const;
    return this.request("DELETE", "/topics/{code}/subscribers", { ...options, path: { code }, body });
  }

  listSubscribers(code: string, options?: CallOptions) {
    return this.paginate("/topics/{code}/subscribers", { ...options, path: { code } });
  }

  /** The first call makes the topic. Those who left it stay out, unless `resubscribe` is set. */
  addWatchers(code: string, recipients: Id[], { signal, resubscribe }: JoinOptions = {}) {
    const body = { recipients, kind: "watchers", resubscribe } as const;
    return this.request("POST", "/topics/{code}/subscribers", { signal, path: { code }, body });
  }

  /** Take people off a topic. They can be added again. */
  removeWatchers(code: string, recipients: Id[], options?: CallOptions) {
    const body = { recipients, kind: "watchers" } as const;
    return this.request("DELETE", "/topics/{code}/subscribers", { ...options, path: { code }, body });
  }

  listWatchers(code: string, options?: CallOptions) {
    return this.listSubscribers(code, options);
  }

  /** Every workflow run that fits, newest first. */
  listRuns({ signal, ...query }: Query<"GET", "/workflow-runs"> & CallOptions = {}) {
    return this.paginate("/workflow-runs", { signal, query });
  }

  getRun(id: string, options?: CallOptions) {
    return this.request("GET", "/workflow-runs/{id}", { ...options, path: { id } });
  }

  /** Let a failed run take its step again. */
  retryRun(id: string, options?: CallOptions) {
    return this.request("POST", "/workflow-runs/{id}/retry", { ...options, path: { id } });
  }

  /** Stop the workflow runs that were started with this `cancel_key`. */
  async cancelRuns(cancelKey: Id, { signal, tenant }: TenantOptions = {}) {
    const body = { cancel_key: cancelKey, tenant: tenantText(tenant) };
    return this.request("POST", "/workflow-runs/cancel", { signal, body });
  }

  /** Post a sent webhook again, with the same `webhook-id`. */
  replayEntry(id: string, options?: CallOptions) {
    return this.request("POST", "/outbox/entries/{id}/replay", { ...options, path: { id }, body: {} });
  }

  #call<T>(method: Method, route: string, call: Call): Promise<T> {
    return this.#connection.call(method, route, call) as Promise<T>;
  }
}
