import type { Node } from "@vscode/tree-sitter-wasm";
import {
  callable,
  childrenOf,
  closure,
  type DeclarationRules,
  each,
  field,
  fields,
  listed,
  type Meaning,
  member,
  type Rule,
  unlessLocal,
} from "./rules.ts";

export const PYTHON: DeclarationRules = {
  nodes: {
    function_definition: callable,
    class_definition: listed,
    type_alias_statement: (node) => ({ names: [field(node, "left")], listed: true }),
    assignment: unlessLocal((node) => {
      const target = field(node, "left");
      const names = [target, ...(target?.type.includes("pattern") ? childrenOf(target) : [])];
      const variables = names.filter((name) => name?.type === "identifier");
      return { names: variables, listed: variables.length > 0 && node.parent?.parent?.type === "module" };
    }),
  },
  wrappers: ["decorated_definition"],
  comments: ["comment"],
};

export const GO: DeclarationRules = {
  nodes: {
    function_declaration: callable,
    method_declaration: (node) => {
      const receiver = field(node, "receiver")?.descendantsOfType("type_identifier")[0];
      return { names: [`${receiver?.text}.${field(node, "name")?.text}`], listed: true, encloses: "function" };
    },
    ...each(
      "type_declaration const_declaration var_declaration",
      unlessLocal(() => ({ listed: true })),
    ),
    ...each("type_spec type_alias", listed),
    ...each("const_spec var_spec", unlessLocal(member)),
    method_elem: member,
    field_declaration: (node) => ({ names: fields(node, "name"), secondary: true }),
    func_literal: closure,
  },
  comments: ["comment"],
};

const MACRO_AROUND_ITEMS =
  /^[ \t]*[\w:]+! ?\{(?=\s*(?:\/\/\/|#\[|(?:pub|fn|async|unsafe|impl|struct|enum|trait|mod|use)\b))/gm;

export const RUST: DeclarationRules = {
  nodes: {
    ...each("function_item function_signature_item const_item static_item", callable),
    ...each("struct_item enum_item union_item trait_item mod_item type_item associated_type macro_definition", listed),
    ...each("enum_variant field_declaration", (node) => ({ names: fields(node, "name"), secondary: true })),
    impl_item: (node) => ({
      names: [field(node, "type"), field(node, "trait")].map(
        (type) => type?.descendantsOfType("type_identifier")[0] ?? type,
      ),
      areAliases: true,
      listed: true,
      secondary: true,
    }),
  },
  comments: ["line_comment", "block_comment", "attribute_item"],
  // A macro's body is bare tokens to the grammar, but an extern block holds items.
  simplify: (source) => source.replaceAll(MACRO_AROUND_ITEMS, "extern {"),
};

export const JAVA: DeclarationRules = {
  nodes: {
    ...each(
      `class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration
       annotation_type_element_declaration`,
      listed,
    ),
    ...each("method_declaration constructor_declaration compact_constructor_declaration", callable),
    ...each("field_declaration constant_declaration", (node) => ({
      names: fields(node, "declarator").map((declarator) => field(declarator, "name")),
      listed: true,
    })),
    enum_constant: (node) => ({ names: [field(node, "name")], listed: field(node, "body") !== undefined }),
    static_initializer: () => ({ listed: true, encloses: "function" }),
    lambda_expression: closure,
  },
  comments: ["line_comment", "block_comment"],
};

const RUBY_GROUPS = /^(?:describe|context|feature|namespace|shared_\w+|concerning)$/;

/** Ruby declares much by calling: `attr_reader :a`, `define_method(:b) {…}`, `it "adds" do … end`. */
function rubyCall(node: Node, inFunction: boolean): Meaning | undefined {
  if (inFunction && !field(node, "block")) return undefined;
  const method = field(node, "method")?.text ?? "";
  const given = childrenOf(field(node, "arguments"));
  if (/^(?:[cm]?attr_\w+|alias_method)$/.test(method)) return { names: method === "alias_method" ? [given[0]] : given };
  if (!field(node, "block") && given[1]?.type !== "lambda") return undefined;
  if (RUBY_GROUPS.test(method)) return { names: [given[0]], listed: true, secondary: true };
  if (field(node, "receiver") || !/^(?:simple_symbol|string)$/.test(given[0]?.type ?? "")) return undefined;
  return { names: [given[0]], listed: true, secondary: method !== "define_method", encloses: "function" };
}

export const RUBY: DeclarationRules = {
  nodes: {
    ...each("method singleton_method", callable),
    ...each("class module singleton_class", listed),
    assignment: unlessLocal((node) =>
      field(node, "left")?.type === "constant" ? { names: [field(node, "left")], listed: true } : undefined,
    ),
    alias: member,
    call: rubyCall,
  },
  comments: ["comment"],
};

const phpElements: Rule = (node) => ({
  names: childrenOf(node)
    .filter(({ type }) => type.endsWith("_element"))
    .map((element) => element.firstNamedChild?.text.replace("$", "")),
  secondary: true,
});

export const PHP: DeclarationRules = {
  nodes: {
    ...each("function_definition method_declaration", callable),
    ...each("class_declaration interface_declaration trait_declaration enum_declaration", listed),
    ...each("const_declaration property_declaration", phpElements),
    ...each("enum_case namespace_definition", member),
  },
  comments: ["comment"],
};

export const BASH: DeclarationRules = {
  nodes: { function_definition: callable, variable_assignment: unlessLocal(member) },
  comments: ["comment"],
};
