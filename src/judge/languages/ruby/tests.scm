(comment) @comment
[(string) (regex)] @string

(method) @definition
((method name: (_) @name) @test (#match? @name "^test_"))
; Set-up is no item, so that a skip in it reaches the tests around it.
((method name: (_) @name) @helper (#not-eq? @name "setup"))
((call !receiver method: (_) @_callee arguments: (argument_list . (_) @name) block: (_)) @test
  (#match? @_callee "^([xf]?it|x?specify|x?scenario|test)$"))
((call method: (_) @_callee arguments: (argument_list . (_) @name) block: (_)) @group
  (#match? @_callee "^([xf]?describe|[xf]?context|feature|shared_examples(_for)?)$"))
[(class name: (_) @name) (module name: (_) @name)] @group

((call) @assertion (#match? @assertion "^(assert|refute|expect\\s*[({]|expect do|is_expected)"))
((call method: (_) @_callee) @assertion (#match? @_callee "^(must_|wont_|should(_not)?$|expects?$)"))
((assignment left: (_) @_name) @assertion (#match? @_name "^@?(?i:want|expected)"))

((call !receiver method: (_) @skips) (#match? @skips "^(skip|pending|x(it|specify|scenario|describe|context))$"))
([(body_statement (identifier) @skips) (then (identifier) @skips) (if_modifier body: (identifier) @skips)
  (unless_modifier body: (identifier) @skips)] (#any-of? @skips "skip" "pending"))
((call !receiver method: (_) @focuses block: (_)) (#any-of? @focuses "fit" "fdescribe" "fcontext"))
((return) @returns (#eq? @returns "return"))
((call) @exits (#match? @exits "^exit!?[ (]0?\\)?$"))
(if condition: (false) consequence: (_) @guarded) @never_runs

[(method name: (_) @name) (singleton_method name: (_) @name) (assignment left: (constant) @name)] @binding
((call !receiver method: (_) @_callee) @import (#match? @_callee "^require(_relative)?$"))
((call method: (_) @_callee block: (_)) @loop (#match? @_callee "^each"))
([(if_modifier body: (return (_) @name) condition: (_) @condition) (if condition: (_) @condition consequence: (then . (_) @name .))
  (conditional condition: (_) @condition consequence: (_) @name)] @shortcut)
