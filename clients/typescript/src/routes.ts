/** Reads each route's arguments and result out of the generated schema. Types only. */
import type { paths } from "./schema.js";

export type Id = string | number;
export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

// The stream never ends, so it has no result to wait for.
type Routes = {
  [P in Exclude<keyof paths, "/api/v1/messages/stream"> as P extends `/api/v1${infer Rest}`
    ? Rest
    : never]: paths[P];
};
export type Path = keyof Routes;
type Operation<M extends Method, P extends Path> = Routes[P][Lowercase<M> & keyof Routes[P]];
type Field<T, Name> = NonNullable<T[Name & keyof T]>;
type Parameters<M extends Method, P extends Path> = Field<Operation<M, P>, "parameters">;

/** The paths that answer a method. */
export type PathOf<M extends Method> = {
  [P in Path]: Operation<M, P> extends { responses: unknown } ? P : never;
}[Path];

type Success<M extends Method, P extends Path> = Field<
  Field<Operation<M, P>, "responses">,
  200 | 201 | 202 | 204
>;
type Content<Answer> = Answer extends { content: infer C } ? C[keyof C] : undefined;
export type Result<M extends Method, P extends Path> = Content<Success<M, P>>;

type ItemOf<Page> = Page extends { items: (infer I)[]; next_page_token: unknown } ? I : never;
export type Item<P extends Path> = ItemOf<Result<"GET", P>>;
export type ListPath = { [P in PathOf<"GET">]: [Item<P>] extends [never] ? never : P }[PathOf<"GET">];

type TimeName = `${string}_${"at" | "after" | "before"}` | "until";
/** Lets the fields that hold a time take a `Date`. */
export type WithDates<T> = { [K in keyof T]: K extends TimeName ? T[K] | Date : T[K] };

export type Query<M extends Method, P extends Path> = WithDates<Field<Parameters<M, P>, "query">>;

type Encoded<C> = C extends { "application/json": infer Json } ? WithDates<Json> : FormData;
export type Body<M extends Method, P extends Path> = Encoded<
  Field<Field<Operation<M, P>, "requestBody">, "content">
>;

type Placeholders<P> = P extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholders<Rest>
  : never;

/** What a route needs, each part required only where the route requires it. */
export type Arguments<M extends Method, P extends Path> = ([Placeholders<P>] extends [never]
  ? { path?: never }
  : { path: Record<Placeholders<P>, Id> }) &
  (Parameters<M, P> extends { query: object } ? { query: Query<M, P> } : { query?: Query<M, P> }) &
  (Operation<M, P> extends { requestBody: object } ? { body: Body<M, P> } : { body?: Body<M, P> });

/** The routes that take an `Idempotency-Key`. */
export type KeyedPath = {
  [P in PathOf<"POST">]: "Idempotency-Key" extends keyof Field<Parameters<"POST", P>, "header">
    ? [Field<Parameters<"POST", P>, "header">] extends [never]
      ? never
      : P
    : never;
}[PathOf<"POST">];
