(comment) @comment
(string) @string
(decorator) @attribute

[(function_definition) (class_definition)] @definition
((function_definition name: (_) @name) @test (#match? @name "^test"))
((class_definition name: (_) @name) @group (#match? @name "^Test"))
(class_definition name: (_) @name superclasses: (_)) @group
(class_definition name: (_) @name) @helper
; Set-up is no item, so that a skip in it reaches the tests around it.
((function_definition name: (_) @name) @helper (#not-match? @name "^(setUp|setup_|load_tests|__init__$)"))
((decorator) @makes_helper (#match? @makes_helper "^@[\\w.]*\\bfixture\\b"))

; The message is free to change.
(assert_statement "assert" @assertion . (_) @assertion)
((call function: [(identifier) @_name @assertion (attribute attribute: (_) @_name @assertion)] arguments: (_) @assertion)
  (#match? @_name "^([aA]ssert|(raises|warns|fail)$)"))
([(assignment left: (_) @_name right: (_)) (keyword_argument name: (_) @_name)] @assertion
  (#match? @_name "^(\\w+\\.)*(?i:want|expected)\\w*$"))
((call function: (_) @_name arguments: (argument_list (list (_) @assertion))) (#match? @_name "parametrize$"))
((assignment left: (_) @_name right: (list (_) @assertion)) (#match? @_name "(?i)(cases|tests|table|rows|examples)$"))
(for_statement right: (list (_) @assertion))

((assignment left: (identifier) @name right: (_) @_value) @alias
  (#match? @_value "^pytest\\.mark\\.") (#not-eq? @name "pytestmark"))
((call function: (_) @skips arguments: (argument_list . (_) @condition))
  (#match? @skips "^((\\w+\\.)*(mark|unittest)\\.)?skip(if|If|Unless)$"))
((attribute) @skips (#match? @skips "^(\\w+\\.)*(mark|pytest|unittest|self)\\.(skip|[sS]kipTest|importorskip)$"))
((decorator) @skips (#match? @skips "^@skip\\b"))
((raise_statement) @skips (#match? @skips "^raise\\s+SkipTest\\b"))
((assignment left: (_) @_name right: (false)) @skips (#match? @_name "\\b__test__$"))
; pytest collects no class that has a constructor.
((class_definition name: (_) @_class !superclasses body: (_ (function_definition name: (_) @skips)))
  (#match? @_class "^Test") (#eq? @skips "__init__"))
([(attribute) (decorator)] @expects_failure
  (#match? @expects_failure "^(@|(\\w+\\.)*(mark|pytest|unittest)\\.)(xfail|expectedFailure)\\b"))
((function_definition name: (_) @chooses_tests) (#eq? @chooses_tests "load_tests"))
((return_statement) @returns (#match? @returns "^return( None)?$"))
((call) @exits (#match? @exits "^(\\w+\\.)?_?exit\\(0?\\)$"))
((if_statement condition: (_) @_value consequence: (_) @guarded) @never_runs (#any-of? @_value "False" "0"))
((try_statement body: (_) @guarded (except_clause) @_handler) @catches_failure
  (#not-match? @_handler "(?m)(^|:)\\s*raise\\b"))
((with_statement (with_clause) @_with body: (_) @guarded) @catches_failure (#match? @_with "\\bsuppress\\("))

([(assignment left: (_) @name) (augmented_assignment left: (_) @name) (call function: (attribute object: (_) @name))]
  @setting (#match? @name "^collect_ignore\\w*$"))

[(function_definition name: (_) @name) (decorated_definition definition: (function_definition name: (_) @name))
  (assignment left: (identifier) @name)] @binding
[(import_statement) (import_from_statement)] @import
(for_statement) @loop
([(module . (expression_statement (string) @docstring)) (module (comment) . (expression_statement (string) @docstring))
  (block . (expression_statement (string) @docstring))])
([(if_statement condition: (_) @condition consequence: (block (return_statement (_) @name)))
  (elif_clause condition: (_) @condition consequence: (block (return_statement (_) @name)))
  (conditional_expression . (_) @name . (_) @condition)] @shortcut)
