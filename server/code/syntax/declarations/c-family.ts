import type { Node } from "@vscode/tree-sitter-wasm";
import { withoutConditionals, withoutMacros } from "./preprocessor.ts";
import {
  callable,
  childrenOf,
  closure,
  type DeclarationRules,
  each,
  field,
  fields,
  listed,
  member,
  type Name,
  type Rule,
  unlessLocal,
} from "./rules.ts";

const declarators: Rule = (node) => ({ names: fields(node, "declarator").map(nameIn), listed: true });

/** `struct stat buffer;` declares no struct. */
const typeWithBody: Rule = (node, inFunction) => (field(node, "body") ? listed(node, inFunction) : undefined);

export const CPP: DeclarationRules = {
  nodes: {
    function_definition: (node) => ({
      names: functionNames(node),
      areAliases: true,
      listed: true,
      encloses: "function",
    }),
    ...each("declaration field_declaration", unlessLocal(declarators)),
    ...each("class_specifier struct_specifier union_specifier enum_specifier", typeWithBody),
    ...each("namespace_definition alias_declaration concept_definition preproc_function_def", listed),
    ...each("preproc_def enumerator", member),
    type_definition: declarators,
    lambda_expression: closure,
  },
  wrappers: ["template_declaration", "type_definition"],
  comments: ["comment"],
  simplify: (source) => withoutConditionals(withoutMacros(source)),
};

export const C_SHARP: DeclarationRules = {
  nodes: {
    ...each(
      `namespace_declaration class_declaration struct_declaration interface_declaration enum_declaration
       record_declaration delegate_declaration`,
      listed,
    ),
    ...each(
      "method_declaration constructor_declaration property_declaration event_declaration local_function_statement",
      callable,
    ),
    ...each("operator_declaration conversion_operator_declaration", (node) => ({
      names: [`operator ${(field(node, "operator") ?? field(node, "type"))?.text}`],
      listed: true,
      encloses: "function",
    })),
    ...each("field_declaration event_field_declaration", (node) => ({
      names: childrenOf(childrenOf(node, "variable_declaration")[0], "variable_declarator").map((variable) =>
        field(variable, "name"),
      ),
    })),
    ...each("lambda_expression anonymous_method_expression", closure),
    destructor_declaration: (node) => ({
      names: [`~${field(node, "name")?.text}`],
      listed: true,
      encloses: "function",
    }),
    indexer_declaration: () => ({ names: ["this"], listed: true, encloses: "function" }),
    enum_member_declaration: member,
  },
  comments: ["comment"],
  simplify: withoutConditionals,
};

/** `TEST(Suite, Name) {…}` is known as `Suite.Name`. */
function functionNames(definition: Node): Name[] {
  const declarator = field(definition, "declarator");
  const name = declarator && nameIn(declarator);
  if (field(definition, "type") || !/^[A-Z_]{4,}\d?$/.test(name?.text ?? "")) return [name];
  const parts = childrenOf(field(declarator, "parameters")).map(({ text }) => text);
  return [parts.join("."), name];
}

/** The name within the pointers, parameters and brackets around it. */
function nameIn(declarator: Node): Node | undefined {
  let node: Node | undefined = declarator;
  while (node?.type.endsWith("_declarator"))
    node = field(node, "declarator") ?? childrenOf(node).find(({ type }) => /declarator|identifier|_name/.test(type));
  return node;
}
