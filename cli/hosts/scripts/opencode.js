const SESSIONS_MAX = 100;

// OpenCode builds the system prompt anew for each request, so a session's context is kept here:
// what stands for the whole session, and the hints for its latest prompt.
function memory(cwd) {
  const sessions = new Map();
  const input = (id, more) => ({ session_id: id, cwd, ...more });
  function session(id) {
    const state = sessions.get(id) ?? { standing: hook("session-start", input(id)) };
    sessions.delete(id);
    sessions.set(id, state);
    if (sessions.size > SESSIONS_MAX) sessions.delete(sessions.keys().next().value);
    return state;
  }
  return {
    async prompt(id, prompt) {
      const state = session(id);
      state.hints = hook("prompt", input(id, { prompt }));
      await state.hints;
    },
    async context(id) {
      if (!id) return [];
      const { standing, hints } = session(id);
      return (await Promise.all([standing, hints])).filter(Boolean);
    },
    async stop(id) {
      await hook("stop", input(id));
    },
  };
}

// OpenCode 1.x calls `server`.
async function server(host) {
  const { prompt, context, stop } = memory(host?.directory ?? process.cwd());
  return {
    "chat.message": guarded(({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      return prompt(sessionID, typed.map((part) => part.text).join("\n"));
    }),
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      system.push(...(await context(sessionID)));
    }),
    event: guarded(async ({ event }) => {
      if (event.type === "session.idle") await stop(event.properties.sessionID);
    }),
  };
}

// OpenCode 2.x calls `setup`.
async function setup(host) {
  const { prompt, context, stop } = memory(host?.location?.directory ?? process.cwd());
  const on = guarded((name, handler) => host.session.hook(name, guarded(handler)));
  await on("prompt", (event) => prompt(event.sessionID, event.prompt.text));
  await on("context", async ({ sessionID, system }) => {
    for (const text of await context(sessionID)) system.push({ type: "text", text });
  });
  await on("experimental.idle", ({ sessionID }) => stop(sessionID));
}

export default { id: "mnemolog", server, setup };
