// Loads an installed script as its host would, plays some steps, and prints the request that the
// model would get after each: its system messages, and the texts of its conversation.
// Usage: node mock_host.mjs opencode1|opencode2|pi SCRIPT STEPS
// STEPS is a JSON list, and each step is the name of a function below and its arguments.
import { readFileSync } from "node:fs";

const [kind, path, steps] = process.argv.slice(2);
const source = readFileSync(path).toString("base64"); // Node alone would refuse the name *.ts
const { default: plugin } = await import(`data:text/javascript;base64,${source}`);
const directory = process.cwd();
const sessionID = "c1";
const handlers = {};
const register = (name, handler) => void (handlers[name] = handler);
const text = (text) => ({ type: "text", text });
const texts = (parts) => parts.filter((part) => part.type === "text").map((part) => part.text);
let messages = [];

const event = (type) => handlers.event({ event: { type, properties: { sessionID } } });
const opencode1 = {
  async start() {
    Object.assign(handlers, await plugin.server({ directory }));
  },
  async prompt(typed) {
    const given = [text(typed), { ...text("A file."), synthetic: true }, { type: "file", url: "/a" }];
    const parts = given.map((part, n) => ({ id: `prt_${n}`, sessionID, messageID: "msg_1", ...part }));
    await handlers["chat.message"]({ sessionID }, { message: { id: "msg_1" }, parts });
    const isValid = (part) => part.id.startsWith("prt") && part.messageID === "msg_1" && part.sessionID;
    messages.push({ content: parts.filter(isValid) });
  },
  async tool(tool, args, output, exit) {
    const result = { title: "", output, metadata: { exit } };
    await handlers["tool.execute.after"]({ tool, sessionID, callID: "1", args }, result);
    messages.push({ content: [text(result.output)] });
  },
  compact: () => event("session.compacted"),
  stop: () => event("session.idle"),
  async request() {
    const system = ["You are an agent."];
    await handlers["experimental.chat.system.transform"]({ sessionID }, { system });
    return { system, messages };
  },
};

const opencode2 = {
  start: () => plugin.setup({ location: { directory }, session: { hook: register }, tool: { hook: register } }),
  async prompt(typed) {
    const event = { sessionID, messageID: "msg_1", prompt: { text: typed }, delivery: "steer" };
    await handlers.prompt(event);
    messages.push({ role: "user", content: [text(event.prompt.text)], metadata: event.metadata });
  },
  async tool(tool, input, output, exit) {
    const result = { content: exit === undefined ? output : [text(output)], metadata: { exit } };
    const event = { tool, sessionID, id: "1", input, status: "completed", result };
    await handlers["execute.after"](event);
    const { content } = event.result;
    messages.push({ role: "tool", content: typeof content === "string" ? [text(content)] : content });
  },
  compact: () => handlers.compaction({ sessionID, system: [], messages: [] }),
  stop: () => handlers["experimental.idle"]({ sessionID, background: [] }),
  async request() {
    const request = { sessionID, system: [text("You are an agent.")], messages: [...messages] };
    await handlers.context(request);
    return { system: texts(request.system), messages: request.messages };
  },
};

const sessionManager = { getSessionId: () => sessionID, getSessionFile: () => "/log.jsonl" };
const ctx = { cwd: directory, sessionManager };
const pi = {
  async start(reason = "startup") {
    plugin({ on: register });
    await handlers.session_start({ reason }, ctx);
  },
  async prompt(prompt) {
    const added = await handlers.before_agent_start({ prompt }, ctx);
    messages.push({ content: [prompt, added?.message.content].filter(Boolean).map(text) });
  },
  async tool(toolName, input, output, exit, parentToolCallId) {
    const structuredContent = { output, exit_code: exit };
    const event = { toolName, input, content: [text(output)], structuredContent, isError: exit > 0 };
    const result = (await handlers.tool_result({ ...event, parentToolCallId }, ctx)) ?? event;
    if (result.structuredContent !== structuredContent) throw Error("the structured result is lost");
    if (!parentToolCallId) messages.push(result);
  },
  compact: () => handlers.session_compact({ reason: "threshold" }, ctx),
  stop: () => handlers.agent_end({}, ctx),
  request: () => ({ system: ["You are an agent."], messages }),
};

const host = { opencode1, opencode2, pi }[kind];
host.garble = () => Promise.all(Object.values(handlers).map((handler) => handler(null)));
const requests = [];
for (const [name, ...more] of JSON.parse(steps)) {
  await host[name](...more);
  if (name === "compact") messages = [];
  const request = await host.request();
  requests.push({ ...request, messages: request.messages.flatMap(({ content }) => texts(content)) });
}
console.log(JSON.stringify(requests));
