((comment) @comment (#not-match? @comment "^//go:build"))
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string

((function_declaration name: (_) @name) @test
  (#match? @name "^(Test|Fuzz|Example)($|\\P{Ll})") (#not-eq? @name "TestMain"))
[(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @helper

((call_expression) @assertion (#match? @assertion "^(\\w+\\.)*([aA]ssert\\w*[.(]|require\\.)"))
; The condition of `if … { t.Errorf(…) }`. The message is free to change.
((if_statement "if" @assertion condition: (_) @assertion
  consequence: (block (statement_list (expression_statement (call_expression function: (_) @_callee)))))
  (#match? @_callee "\\.(Errorf?|Fatalf?|Fail|FailNow)$") (#not-match? @_callee "^(fmt|err)\\."))
([(short_var_declaration left: (_) @_name) (assignment_statement left: (_) @_name) (var_spec name: (_) @_name value: (_))]
  @assertion (#match? @_name "(^|[ .])(?i:want|expected)\\w*$"))
(composite_literal
  type: [(slice_type element: (struct_type)) (map_type value: (struct_type)) (implicit_length_array_type (struct_type))]
  body: (literal_value (_) @assertion))
([(short_var_declaration left: (_) @_name right: (_ (composite_literal body: (_ (_) @assertion))))
  (var_spec name: (_) @_name value: (_ (composite_literal body: (_ (_) @assertion))))]
  (#match? @_name "(?i)(cases|tests|table|rows|examples)$"))

((comment) @limits_build @condition (#match? @condition "^//go:build"))
((selector_expression field: (_) @skips) (#any-of? @skips "Skip" "Skipf" "SkipNow"))
((return_statement) @returns (#eq? @returns "return"))
((call_expression) @exits (#match? @exits "^(os|syscall)\\.Exit\\(0\\)$"))
((if_statement condition: (false) consequence: (_) @guarded) @never_runs)
((call_expression) @catches_failure (#eq? @catches_failure "recover()"))

[(function_declaration name: (_) @name) (method_declaration name: (_) @name) (var_spec name: (_) @name)
  (const_spec name: (_) @name) (type_spec name: (_) @name)] @binding
(import_declaration) @import
(if_statement condition: (_) @condition consequence: (block (statement_list (return_statement (_) @name)))) @shortcut
