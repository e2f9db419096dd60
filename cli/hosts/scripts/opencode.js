const SESSIONS_MAX = 100;

// OpenCode builds the system prompt anew for each request, so each session's briefing is kept here.
// It changes only at a compaction, and hints go into the conversation, so that a provider's cache
// of the request's start stays valid. A subagent has a session of its own.
function memory(cwd) {
  const sessions = new Map();
  const input = (id, more) => ({ session_id: id, cwd, ...more });
  function keep(id, briefing) {
    sessions.delete(id);
    sessions.set(id, briefing);
    if (sessions.size > SESSIONS_MAX) sessions.delete(sessions.keys().next().value);
    return briefing;
  }
  const start = (id, source) => hook("session-start", input(id, { source }));
  const briefing = (id) => (id ? keep(id, sessions.get(id) ?? start(id)) : "");
  async function hints(name, id, fields) {
    await briefing(id); // or a rule would be given as a hint too
    return hook(name, input(id, fields));
  }
  return {
    briefing,
    prompt: (id, prompt) => hints("prompt", id, { prompt }),
    tool: (id, fields) => hints("tool", id, fields),
    compacted: (id) => void keep(id, start(id, "compact")),
    stop: (id) => hook("stop", input(id)).then(() => {}),
  };
}

// OpenCode 1.x calls `server`.
async function server(host) {
  const { briefing, prompt, tool, compacted, stop } = memory(host?.directory ?? process.cwd());
  return {
    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      const id = `${parts.at(-1).id}m`; // parts are shown in the order of their ids
      const text = await prompt(sessionID, textOf(parts.filter((part) => !part.synthetic)));
      if (text) parts.push({ id, sessionID, messageID: message.id, ...textPart(text), synthetic: true });
    }),
    // Some model servers refuse a second system message.
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      const text = await briefing(sessionID);
      if (text) system[0] = joined(system[0], text);
    }),
    // Names the conversation to `mnemolog` in the shell tool, as 2.x does by itself.
    "shell.env": guarded(async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    }),
    "tool.execute.after": guarded(async ({ tool: name, sessionID, args }, result) => {
      if (!isWatched(name) || typeof result.output !== "string") return;
      const fields = toolFields(name, args, result.output, result.metadata?.exit);
      result.output = joined(result.output, await tool(sessionID, fields));
    }),
    // By this a command finds the session's project. OpenCode 2.x sets it by itself.
    "shell.env": guarded(({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    }),
    event: guarded(async ({ event }) => {
      if (event.type === "session.compacted") compacted(event.properties.sessionID);
      if (event.type === "session.idle") await stop(event.properties.sessionID);
    }),
  };
}

// OpenCode 2.x calls `setup`.
async function setup(host) {
  const { briefing, prompt, tool, compacted, stop } = memory(host?.location?.directory ?? process.cwd());
  const on = guarded((domain, name, handler) => host[domain].hook(name, guarded(handler)));
  // A prompt's hints are stored in its metadata, which the user does not see, and are shown to the
  // model from there with every request.
  async function addMemory({ sessionID, system, messages }) {
    const text = await briefing(sessionID);
    if (text) system[0] = { type: "text", ...system[0], text: joined(system[0]?.text, text) };
    messages.forEach((message, index) => {
      const hints = message.metadata?.mnemolog;
      if (typeof hints !== "string") return;
      const content = [...message.content, textPart(hints)];
      messages[index] = Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content });
    });
  }
  await on("session", "prompt", async (event) => {
    const hints = await prompt(event.sessionID, event.prompt.text);
    if (hints) event.metadata = { ...event.metadata, mnemolog: hints };
  });
  await on("session", "context", addMemory);
  await on("session", "generate", addMemory);
  await on("session", "compaction", async (event) => {
    await addMemory(event);
    compacted(event.sessionID);
  });
  await on("tool", "execute.after", async (event) => {
    if (!isWatched(event.tool) || event.status !== "completed") return;
    const { content, metadata } = event.result;
    const parts = typeof content === "string" ? [textPart(content)] : [...content];
    const fields = toolFields(event.tool, event.input, textOf(parts), metadata?.exit);
    const hints = await tool(event.sessionID, fields);
    if (hints) event.result = { ...event.result, content: [...parts, textPart(hints)] };
  });
  await on("session", "experimental.idle", ({ sessionID }) => stop(sessionID));
}

export default { id: "mnemolog", server, setup };
