(comment) @comment
[(string_literal) (raw_string_literal) (char_literal)] @string

((function_definition declarator: (function_declarator declarator: (identifier) @_macro
  parameters: (parameter_list (parameter_declaration) (parameter_declaration) @name))) @test
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$"))
(((expression_statement (call_expression function: (identifier) @_macro arguments: (argument_list . (string_literal) @name))) @test
  . (compound_statement) @test) (#match? @_macro "^(TEST_CASE|SCENARIO)$"))
((function_definition type: (_) declarator: (function_declarator declarator: (identifier) @name)) @test
  (#match? @name "^test|_test$|_should_"))
; `main` is no item, since an edit to it is one to the test that the whole program is.
((function_definition type: (_) declarator: (function_declarator declarator: (identifier) @name)) @helper (#not-eq? @name "main"))

((call_expression function: (identifier) @_name) @assertion (#match? @_name "^(assert|EXPECT_|ASSERT|TEST_ASSERT|REQUIRE|CHECK)"))
((init_declarator declarator: (_) @_name) @assertion (#match? @_name "^\\*?(?i:want|expected)"))

((call_expression function: (identifier) @skips) (#match? @skips "^(GTEST_SKIP|SKIP|TEST_IGNORE(_MESSAGE)?)$"))
((type_identifier) @skips (#match? @skips "^DISABLED_"))
((return_statement) @returns (#eq? @returns "return;"))
((call_expression) @exits (#match? @exits "^(std::)?_?exit\\((0|EXIT_SUCCESS)\\)$"))
((if_statement condition: (_) @_value consequence: (_) @guarded) @never_runs (#any-of? @_value "(0)" "(false)"))

([(function_definition type: (_) declarator: (function_declarator declarator: (identifier) @name)) (preproc_def name: (_) @name)] @binding
  (#not-eq? @name "main"))
(preproc_include) @import
([(if_statement condition: (_) @condition consequence: [(return_statement (_) @name) (compound_statement (return_statement (_) @name))])
  (conditional_expression condition: (_) @condition consequence: (_) @name)] @shortcut)
