; Also for TypeScript and TSX, whose grammars extend this one.
(comment) @comment
[(string) (template_string) (regex)] @string
(pair key: (string) @key)

((call_expression function: (_) @_callee arguments: (arguments . (_) @name)) @test
  (#match? @_callee "^(t\\.)?(x?it|x?test|fit)\\s*($|\\.\\s*(only|skip|todo|each|for|concurrent|sequential|serial|fail|fixme|runIf|cb)(If|s|ing)?\\b)")
  (#not-match? @_callee "\\)\\s*\\.\\w+$"))
; `node:test` is also imported as `t`, which elsewhere translates a text.
((call_expression function: (_) @_callee arguments: (arguments . (_) @name [(arrow_function) (function_expression)])) @test
  (#any-of? @_callee "t" "t.skip" "t.only" "t.todo" "require('node:test')" "require(\"node:test\")"))
((call_expression function: (_) @_callee arguments: (arguments . (_) @name)) @group
  (#match? @_callee "^(t\\.|test\\.)?([xf]?describe|suite|context)\\s*(\\.|$)"))

([(call_expression) (member_expression)] @assertion (#match? @assertion "^(\\w+\\.)*(expect|[aA]ssert\\w*)\\s*[.(<]"))
((call_expression
  function: [(identifier) @_name @assertion (member_expression property: (_) @_name @assertion)]
  arguments: (_) @assertion)
  (#match? @_name "^(expect|[aA]ssert\\w*|ok|equal|(strict|deep|deepStrict|not)Equal|throws|rejects)$"))
([(variable_declarator name: (_) @_name value: (_)) (assignment_expression left: (_) @_name)] @assertion
  (#match? @_name "^(\\w+\\.)*(?i:want|expected)\\w*$"))
((call_expression function: (_) @_name arguments: (arguments (array (_) @assertion))) (#match? @_name "\\beach$"))
((variable_declarator name: (_) @_name value: (array (_) @assertion))
  (#match? @_name "(?i)(cases|tests|table|rows|examples)$"))
(for_in_statement right: (array (_) @assertion))

((call_expression function: (_) @skips arguments: (arguments . (_) @condition))
  (#match? @skips "^(it|test|describe|suite)[\\w.]*\\.(skipIf|runIf)$"))
((member_expression) @skips
  (#match? @skips "^(\\w+\\.)*(it|test|describe|suite|context|concurrent|t|ctx|this)\\s*\\.(skip|fixme)$"))
((member_expression) @expects_failure
  (#match? @expects_failure "^(\\w+\\.)*(it|test|describe|suite|context|concurrent|t|ctx)\\s*\\.(failing|fails|todo)$"))
((member_expression) @focuses (#match? @focuses "^(\\w+\\.)*(it|test|describe|suite|context|concurrent|t)\\s*\\.only$"))
((identifier) @skips (#any-of? @skips "xit" "xtest" "xdescribe"))
((call_expression function: (_) @focuses arguments: (arguments . [(string) (template_string)]))
  (#any-of? @focuses "fit" "fdescribe"))
; Options after the name: `test("name", { skip: true }, …)`.
((call_expression function: (_) @_callee arguments: (arguments (object (pair) @skips)))
  (#match? @_callee "^(t\\.)?(it|test|describe|suite)$") (#match? @skips "^skip\\s*:\\s*(true|[\"'`])"))
((call_expression function: (_) @_callee arguments: (arguments (object (pair) @expects_failure)))
  (#match? @_callee "^(t\\.)?(it|test|describe|suite)$") (#match? @expects_failure "^(todo|fails)\\s*:\\s*(true|[\"'`])"))
((call_expression function: (_) @_callee arguments: (arguments (object (pair) @focuses)))
  (#match? @_callee "^(t\\.)?(it|test|describe|suite)$") (#match? @focuses "^only\\s*:\\s*true"))
((return_statement) @returns (#match? @returns "^return\\s*;?$"))
((call_expression) @exits (#match? @exits "^(\\w+\\.)?exit\\(0?\\)$"))
((if_statement condition: (_) @_value consequence: (_) @guarded) @never_runs (#any-of? @_value "(false)" "(0)"))
((try_statement body: (_) @guarded handler: (_) @_handler) @catches_failure
  (#not-match? @_handler "(?m)(^|[;{)]|else)\\s*throw\\b"))

((pair key: (_) @_key value: (object (pair key: (_) @name) @setting)) (#eq? @_key "test"))

[(function_declaration name: (_) @name) (variable_declarator name: (_) @name) (method_definition name: (_) @name)
  (assignment_expression left: (member_expression property: (_) @name) right: [(arrow_function) (function_expression)])] @binding
(import_statement) @import
((variable_declarator name: (_) @name value: (_) @_value) @import (#match? @_value "^(await )?(require|import)\\("))
[(for_in_statement) (for_statement)] @loop
((call_expression function: (member_expression property: (_) @_method)) @loop (#any-of? @_method "forEach" "map"))
([(if_statement condition: (_) @condition
    consequence: [(return_statement (_) @name) (statement_block (return_statement (_) @name))])
  (ternary_expression condition: (_) @condition consequence: (_) @name)] @shortcut)
