(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc)] @string

(class_declaration name: (_) @name) @group
((method_declaration name: (_) @name) @test (#match? @name "^test"))
((declaration_list (comment) @_doc . (method_declaration name: (_) @name) @test) (#match? @_doc "@test\\b"))
; Set-up is no item, so that a skip in it reaches the tests around it.
((method_declaration name: (_) @name) @helper (#not-eq? @name "setUp"))
((attribute) @makes_test (#match? @makes_test "(^|\\\\)Test$"))

([(member_call_expression name: (_) @_name @assertion arguments: (_) @assertion)
  (scoped_call_expression name: (_) @_name @assertion arguments: (_) @assertion)
  (function_call_expression function: (_) @_name @assertion arguments: (_) @assertion)]
  (#match? @_name "^(assert|expect[EO])"))
((assignment_expression left: (_) @_name) @assertion (#match? @_name "^\\$(?i:want|expected)"))

([(member_call_expression name: (_) @skips) (scoped_call_expression name: (_) @skips)]
  (#any-of? @skips "markTestSkipped" "markTestIncomplete"))
((return_statement) @returns (#eq? @returns "return;"))
((expression_statement) @exits (#match? @exits "^(exit|die)(\\(0?\\))?;$"))
((if_statement condition: (_ (boolean) @_value) body: (_) @guarded) @never_runs (#eq? @_value "false"))
((try_statement body: (_) @guarded (catch_clause) @_handler) @catches_failure
  (#match? @_handler "^catch \\(\\\\?(Exception|Throwable)\\b") (#not-match? @_handler "\\b(throw|fail)\\b"))

[(method_declaration name: (_) @name) (function_definition name: (_) @name) (const_element (name) @name)] @binding
[(namespace_use_declaration) (namespace_definition !body)] @import
([(if_statement condition: (_) @condition body: [(return_statement (_) @name) (compound_statement (return_statement (_) @name))])
  (conditional_expression condition: (_) @condition body: (_) @name)] @shortcut)
