/** A class for each of Notify's error codes. */
import type { components } from "./schema.js";

type ServerCode = components["schemas"]["Error"]["code"];
export type ErrorCode = ServerCode | "CONNECTION_FAILED" | "UNEXPECTED_RESPONSE";

export interface ErrorFields {
  code: ErrorCode;
  status?: number;
  details?: Record<string, unknown>;
  requestId?: string;
  cause?: unknown;
}

/** Any failed call. */
export class NotifyError extends Error {
  readonly code: ErrorCode;
  /** 0 when no answer came. */
  readonly status: number;
  readonly details: Record<string, unknown>;
  readonly requestId: string;
  /** Of the failed call. Give it to a later one, and the message still goes out only once. */
  idempotencyKey: string | undefined;

  constructor(message: string, { code, status = 0, details = {}, requestId = "", cause }: ErrorFields) {
    super(message, cause === undefined ? {} : { cause });
    this.name = new.target.name;
    this.code = code;
    this.status = status;
    this.details = details;
    this.requestId = requestId;
  }

  /** The error for an answer that is no success. */
  static fromAnswer(url: string, status: number, text: string): NotifyError {
    const { code, message, details, request_id: requestId } = parsed(text);
    if ([code, message, requestId].every((field) => typeof field === "string")) {
      // A later server may have codes that this client does not know.
      const Kind = Object.hasOwn(BY_CODE, code) ? BY_CODE[code] : NotifyError;
      return new Kind(message, { code, status, details, requestId });
    }
    const start = JSON.stringify(text.slice(0, 200));
    return new UnexpectedResponse(`${url} answered ${status}: ${start}`, {
      code: "UNEXPECTED_RESPONSE",
      status,
    });
  }
}

/** No answer came. The call may or may not have been carried out. */
export class ConnectionFailed extends NotifyError {}
/** The answer was not Notify's: a proxy's error page, a redirect, or a wrong URL. */
export class UnexpectedResponse extends NotifyError {}
/** `details` lists the problems by field. */
export class Invalid extends NotifyError {}
export class InvalidSection extends Invalid {}
export class PageTokenInvalid extends Invalid {}
export class Unauthenticated extends NotifyError {}
export class PermissionDenied extends NotifyError {}
export class NotFound extends NotifyError {}
export class TemplateNotFound extends NotFound {}
export class MessageNotFound extends NotFound {}
export class MessageRecalled extends NotFound {}
export class MethodNotAllowed extends NotifyError {}
export class Conflict extends NotifyError {}
export class RequestConflict extends Conflict {}
export class ProducerEventConflict extends Conflict {}
export class PayloadTooLarge extends NotifyError {}
export class TemplateRenderError extends NotifyError {}
export class BusinessError extends NotifyError {}
/** `details.retry_after` says how many seconds to wait. */
export class RateLimitExceeded extends NotifyError {}
export class InternalError extends NotifyError {}
export class Unavailable extends NotifyError {}

// A code that the OpenAPI document gains fails to compile until it is here.
const BY_CODE: Record<ServerCode, typeof NotifyError> = {
  VALIDATION_ERROR: Invalid,
  INVALID_SECTION: InvalidSection,
  PAGE_TOKEN_INVALID: PageTokenInvalid,
  UNAUTHENTICATED: Unauthenticated,
  PERMISSION_DENIED: PermissionDenied,
  NOT_FOUND: NotFound,
  TEMPLATE_NOT_FOUND: TemplateNotFound,
  MESSAGE_NOT_FOUND: MessageNotFound,
  MESSAGE_RECALLED: MessageRecalled,
  METHOD_NOT_ALLOWED: MethodNotAllowed,
  CONFLICT: Conflict,
  REQUEST_CONFLICT: RequestConflict,
  PRODUCER_EVENT_CONFLICT: ProducerEventConflict,
  PAYLOAD_TOO_LARGE: PayloadTooLarge,
  TEMPLATE_RENDER_ERROR: TemplateRenderError,
  BUSINESS_ERROR: BusinessError,
  RATE_LIMIT_EXCEEDED: RateLimitExceeded,
  INTERNAL_ERROR: InternalError,
  UNAVAILABLE: Unavailable,
};

function parsed(text: string): components["schemas"]["Error"] {
  try {
    return Object(JSON.parse(text));
  } catch {
    return Object();
  }
}
