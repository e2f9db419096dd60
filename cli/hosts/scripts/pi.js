function input(ctx, more) {
  return {
    session_id: ctx?.sessionManager?.getSessionId?.(),
    transcript_path: ctx?.sessionManager?.getSessionFile?.(),
    cwd: ctx?.cwd ?? process.cwd(),
    ...more,
  };
}

const SOURCES = { startup: "startup", new: "startup", reload: "resume", resume: "resume", fork: "fork" };

export default function (pi) {
  const on = guarded((name, handler) => pi.on(name, guarded(handler)));
  // Pi takes context with a prompt or a tool's result. A hook logs what it gives, so the briefing
  // is fetched only when one of those can carry it.
  let source;
  let briefed = Promise.resolve("");
  async function context(ctx, name, fields) {
    const isDue = source !== undefined;
    if (isDue) briefed = hook("session-start", input(ctx, { source }));
    source = undefined;
    const briefing = await briefed;
    return joined(isDue && briefing, name && (await hook(name, input(ctx, fields))));
  }
  async function emptied(_event, ctx) {
    source = "compact";
    await hook("compact", input(ctx)); // in case Pi exits before the next prompt
  }
  on("session_start", ({ reason }) => {
    source = SOURCES[reason] ?? "startup";
  });
  on("session_compact", emptied);
  on("session_tree", emptied);
  on("before_agent_start", async ({ prompt }, ctx) => {
    const content = await context(ctx, "prompt", { prompt });
    return content ? { message: { customType: "mnemolog", content, display: false } } : undefined;
  });
  on("tool_result", async (event, ctx) => {
    if (event.parentToolCallId) return undefined; // the model never sees this result
    const { toolName, content, structuredContent, isError } = event;
    const output = textOf(content);
    const fields = toolFields(toolName, event.input, isError ? "" : output, structuredContent?.exit_code);
    if (isError) Object.assign(fields, { error: output || "failed", is_interrupt: ctx?.signal?.aborted });
    const text = await context(ctx, (isWatched(toolName) || isError) && "tool", fields);
    return text ? { content: [...content, textPart(text)], structuredContent } : undefined;
  });
  on("agent_end", async (_event, ctx) => {
    await hook("stop", input(ctx));
  });
}
