import type { Node } from "@vscode/tree-sitter-wasm";
import {
  callable,
  childrenOf,
  type DeclarationRules,
  each,
  field,
  listed,
  type Meaning,
  member,
  type Name,
  type Rule,
} from "./rules.ts";

const FUNCTIONS = ["function_expression", "generator_function", "arrow_function"];
/** They leave a value what it is. */
const TRANSPARENT = new Set(["parenthesized_expression", "as_expression", "satisfies_expression"]);
/** Each step to a parent costs a walk from the root. */
const MAX_TRANSPARENT = 4;
const EXPORTED = /^(?:module\.)?exports\b|\.prototype\b/;
const GROUP_OF_TESTS = /^(?:test\.)?(?:[fx]?describe|context|suite)\b/;

const variables: Rule = (node, inFunction) => {
  const declarators = childrenOf(node, "variable_declarator").filter(
    (declarator) => !inFunction || isCode(field(declarator, "value")),
  );
  if (declarators.length === 0 || node.parent?.type === "for_statement") return undefined;
  const names = declarators.flatMap((one) => [...boundBy(field(one, "name")), ...aliasesIn(field(one, "value"))]);
  const areAliases = declarators.length === 1 && field(declarators[0], "name")?.type === "identifier";
  return { names, areAliases, listed: true };
};

const statement: Rule = (node, inFunction) => {
  const expression = node.firstNamedChild;
  if (expression?.type === "call_expression") return titledCall(expression);
  if (expression?.type !== "assignment_expression") return undefined;
  const [target, value] = [field(expression, "left"), valueOf(expression)];
  const declares = isCode(value) || (!inFunction && (value?.type === "object" || EXPORTED.test(target?.text ?? "")));
  return declares ? { names: aliasesIn(expression), areAliases: true, listed: true } : undefined;
};

const property: Rule = (node, inFunction) => {
  const value = valueOf(field(node, "value"));
  if (isCode(value)) return { names: [field(node, "key")], listed: true };
  return !inFunction && value?.type === "object" ? { names: [field(node, "key")] } : undefined;
};

const exported: Rule = (node) => {
  const value = field(node, "value");
  if (value) return { names: ["default", ...aliasesIn(value)], areAliases: true, listed: true };
  return field(node, "declaration") ? undefined : { listed: true };
};

const anonymousFunction: Rule = (node, inFunction) => {
  const user = userOf(node);
  const call = user?.type === "arguments" ? user.parent : undefined;
  if (isCalledAtOnce(node) || (call && wrapsModule(call))) return undefined;
  const isCallback = call?.parent?.type === "expression_statement";
  return {
    names: inFunction || isCallback ? [field(node, "name")] : [],
    encloses: isCallback ? "callback" : "function",
  };
};

export const SCRIPT: DeclarationRules = {
  nodes: {
    ...each("function_declaration generator_function_declaration function_signature method_definition", callable),
    ...each(
      `class_declaration abstract_class_declaration interface_declaration type_alias_declaration enum_declaration
       internal_module module abstract_method_signature public_field_definition`,
      listed,
    ),
    ...each("lexical_declaration variable_declaration", variables),
    ...each(FUNCTIONS.join(" "), anonymousFunction),
    ...each("property_signature enum_assignment", (node, inFunction) => ({
      ...member(node, inFunction),
      secondary: true,
    })),
    method_signature: (node) => ({ names: [field(node, "name")], listed: node.parent?.type === "class_body" }),
    field_definition: (node) => ({ names: [field(node, "property")], listed: true }),
    class_static_block: () => ({ listed: true, encloses: "function" }),
    ambient_declaration: () => ({ listed: true }),
    expression_statement: statement,
    export_statement: exported,
    pair: property,
  },
  wrappers: ["export_statement", "ambient_declaration"],
  comments: ["comment"],
  decorators: ["decorator"],
};

/** What Flow has and TypeScript lacks: `?T`, `{| |}`, `T<>`, `+readonly:` and `import typeof`. */
const FLOW_ONLY =
  /(?<=(?:[:<,|=]|=>) ?)\?(?=[\w$({[])|(?<=\{)\||\|(?=\})|(?<=\w)<\*?>|(?<=^ {1,16})\+(?=\w+\??:)|(?<=^import )typeof/gm;

export const FLOW: DeclarationRules = { ...SCRIPT, simplify: (source) => source.replaceAll(FLOW_ONLY, "") };

/** Such as `test("adds", () => {…})` and `app.get("/", () => {…})`. */
function titledCall(call: Node): Meaning | undefined {
  const [title, ...rest] = childrenOf(field(call, "arguments"));
  if (!title?.type.endsWith("string") || !rest.some(isFunction)) return undefined;
  const callee = field(call, "function")?.text ?? "";
  if (callee === "define") return undefined;
  return {
    names: [title],
    listed: true,
    secondary: true,
    encloses: GROUP_OF_TESTS.test(callee) ? "callback" : "function",
  };
}

const isFunction = (node: Node | undefined): boolean => FUNCTIONS.includes(node?.type ?? "");

/** A function or a class, perhaps handed to a wrapper such as `useCallback`. */
function isCode(node: Node | undefined): boolean {
  const value = valueOf(node);
  if (value?.type !== "call_expression") return isFunction(value) || value?.type === "class";
  const callee = field(value, "function");
  // `items.map(…)` and its like give data.
  const isWrapper =
    callee?.type === "identifier" || /^(?:React|_|util|vi|jest)$/.test(field(callee, "object")?.text ?? "");
  return isWrapper && childrenOf(field(value, "arguments")).some(isFunction);
}

/** What is at the end of `a = b = (value)`. */
function valueOf(node: Node | undefined): Node | undefined {
  while (node && (node.type === "assignment_expression" || TRANSPARENT.has(node.type)))
    node = field(node, "right") ?? node.firstNamedChild ?? undefined;
  return node;
}

/** Each name in `a = b = function c() {}`. */
function aliasesIn(node: Node | undefined): Name[] {
  const names: Name[] = [];
  for (; node?.type === "assignment_expression"; node = field(node, "right")) names.push(field(node, "left"));
  const value = valueOf(node);
  const wrapped = value?.type === "call_expression" ? childrenOf(field(value, "arguments")).find(isFunction) : value;
  return [...names, isCode(wrapped) ? field(wrapped, "name") : undefined];
}

function boundBy(pattern: Node | undefined): Name[] {
  if (!pattern?.type.endsWith("_pattern")) return [pattern];
  return pattern.descendantsOfType(["identifier", "shorthand_property_identifier_pattern"]);
}

function userOf(node: Node): Node | null {
  let user = node.parent;
  for (let i = 0; i < MAX_TRANSPARENT && user && TRANSPARENT.has(user.type); i++) user = user.parent;
  return user;
}

function isCalledAtOnce(node: Node): boolean {
  const user = userOf(node);
  return user?.type === "call_expression" || /^(?:call|apply)$/.test(field(user, "property")?.text ?? "");
}

/** AMD's `define(factory)`, and UMD's `(function (factory) {…})(factory)`. */
function wrapsModule(call: Node): boolean {
  const callee = valueOf(field(call, "function"));
  return isFunction(callee) || (callee?.type === "identifier" && callee.text === "define");
}
