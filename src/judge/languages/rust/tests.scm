[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
(attribute_item) @attribute
; Macros that hold tests or assertions, as `proptest!` does.
([(macro_invocation (token_tree) @embedded) (macro_rule right: (_) @embedded)]
  (#match? @embedded "#\\[(\\w+::)*test\\b|assert\\w*[!(]|\\blet (want|expected)"))

(function_item name: (_) @name) @helper
(mod_item name: (_) @name body: (_)) @group
(mod_item name: (_) @name !body) @module
((attribute_item) @makes_test (#match? @makes_test "^#\\[\\s*(\\w+::)*(test|rstest|test_case)\\s*[(\\]]"))
((attribute_item) @test_only (#match? @test_only "^#\\[cfg\\(\\s*(test\\s*\\)|all\\(([^()]*,)?\\s*test\\s*[,)])"))
((source_file (inner_attribute_item) @_attribute) @test_only (#eq? @_attribute "#![cfg(test)]"))

([(macro_invocation) (call_expression)] @assertion (#match? @assertion "^(\\w+::)*(prop_)?[aA]ssert\\w*\\s*[!(]"))
; Through the calls that follow, as in `.assert().success()`.
((call_expression function: (field_expression field: (_) @assertion) @_chain arguments: (_) @assertion)
  (#match? @_chain "\\.assert\\w*($|\\(\\))"))
((let_declaration pattern: (_) @_name @assertion value: (_) @assertion) (#match? @_name "^(?i:want|expected)"))
((attribute_item) @assertion (#match? @assertion "^#\\[(case|test_case)\\b"))
((let_declaration pattern: (_) @_name value: [
    (array_expression (_) @assertion)
    (reference_expression (array_expression (_) @assertion))
    (macro_invocation (token_tree (_) @assertion))])
  (#match? @_name "(?i)(cases|tests|table|rows|examples)$"))
(for_expression value: [(array_expression (_) @assertion) (reference_expression (array_expression (_) @assertion))])

((attribute) @skips (#match? @skips "^ignore\\b|^cfg_attr(?s:.*),\\s*ignore\\s*[=)]"))
((attribute) @expects_failure (#match? @expects_failure "^should_panic\\b|^cfg_attr(?s:.*),\\s*should_panic\\b"))
((attribute (identifier) @_name arguments: (_) @condition) @limits_build
  (#eq? @_name "cfg") (#not-eq? @condition "(test)"))
((return_expression) @returns (#any-of? @returns "return" "return Ok(())"))
((call_expression) @exits (#match? @exits "^(\\w+::)*exit\\(0\\)$"))
((if_expression condition: (_) @_value consequence: (_) @guarded) @never_runs (#eq? @_value "false"))
((call_expression function: (_) @catches_failure arguments: (_) @guarded) (#match? @catches_failure "catch_unwind$"))

[(function_item name: (_) @name) (const_item name: (_) @name) (static_item name: (_) @name)
  (macro_definition name: (_) @name)] @binding
[(use_declaration) (mod_item !body)] @import
(if_expression condition: (_) @condition consequence: (block . (_) @name .)) @shortcut
