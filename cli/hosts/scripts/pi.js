function input(ctx, more) {
  return {
    session_id: ctx?.sessionManager?.getSessionId?.(),
    transcript_path: ctx?.sessionManager?.getSessionFile?.(),
    cwd: ctx?.cwd ?? process.cwd(),
    ...more,
  };
}

export default function (pi) {
  const on = guarded((name, handler) => pi.on(name, guarded(handler)));
  // Pi takes context only with a prompt, so what stands for the session waits for the next one.
  let standing = "";
  const start = (_event, ctx) => {
    standing = hook("session-start", input(ctx));
  };
  on("session_start", start);
  on("session_compact", start);
  on("before_agent_start", async ({ prompt }, ctx) => {
    const waiting = standing;
    standing = "";
    const texts = [await waiting, await hook("prompt", input(ctx, { prompt }))];
    const content = texts.filter(Boolean).join("\n\n");
    return content ? { message: { customType: "mnemolog", content, display: false } } : undefined;
  });
  on("agent_end", async (_event, ctx) => {
    await hook("stop", input(ctx));
  });
}
