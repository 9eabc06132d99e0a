[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string

(class_declaration name: (_) @name) @group
; The methods of an anonymous class are part of the test around them, as a lambda is.
(class_declaration body: (_ (method_declaration name: (_) @name) @helper))
([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @makes_test
  (#match? @_name "\\b(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)$"))
; JUnit 3 goes by the name.
((class_declaration superclass: (_) @_parent body: (_ (method_declaration name: (_) @name) @test))
  (#match? @_parent "TestCase$") (#match? @name "^test"))

(assert_statement "assert" @assertion . (_) @assertion)
((method_invocation name: (_) @_name @assertion arguments: (_) @assertion) (#match? @_name "^(assert|expect)"))
; Through the calls that follow, as in `assertThat(a).isEqualTo(b)`.
((method_invocation object: (method_invocation)) @assertion (#match? @assertion "^(\\w+\\.)*(assert|expect)\\w*\\("))
([(variable_declarator name: (_) @_name value: (_)) (assignment_expression left: (_) @_name) (element_value_pair key: (_) @_name)]
  @assertion (#match? @_name "^(?i:want|expected)"))

([(marker_annotation name: (_) @skips) (annotation name: (_) @skips)] (#match? @skips "\\b(Disabled|Ignore)$"))
((return_statement) @returns (#eq? @returns "return;"))
((method_invocation) @exits (#eq? @exits "System.exit(0)"))
((if_statement condition: (_ (false)) consequence: (_) @guarded) @never_runs)
((try_statement body: (_) @guarded (catch_clause) @_handler) @catches_failure
  (#not-match? @_handler "(?m)(^|[;{)]|else)\\s*throw\\b"))

[(method_declaration name: (_) @name) (field_declaration declarator: (_ name: (_) @name))] @binding
[(import_declaration) (package_declaration)] @import
([(if_statement condition: (_) @condition consequence: [(return_statement (_) @name) (block (return_statement (_) @name))])
  (ternary_expression condition: (_) @condition consequence: (_) @name)] @shortcut)
