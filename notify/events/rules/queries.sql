-- name: set_traces
UPDATE core_notification AS header
   SET traceparent = given ->> 1
  FROM json_array_elements(%(rows)s) AS given
 WHERE header.id = (given ->> 0)::bigint;
