(comparison_operator ["<" "<=" ">" ">="] @boundary)
(comparison_operator ["==" "!="] @equality)
(boolean_operator ["and" "or"] @logic)
(binary_operator operator: ["+" "-" "*"] @arithmetic)
[(if_statement condition: (_) @condition consequence: (_) @body) (elif_clause condition: (_) @condition consequence: (_) @body)]
[(if_clause (_) @condition) (conditional_expression . (_) . (_) @condition)]
(return_statement (_) @returned)
(integer) @number
[(true) (false)] @truth
(block [(expression_statement [(call) (await) (augmented_assignment)]) (raise_statement) (break_statement)] @statement)
(block (expression_statement (assignment left: [(attribute) (subscript)] right: [(identifier) (call) (attribute)])) @statement)

[(comment) (type) (import_statement) (import_from_statement) (assert_statement)] @ignored
(expression_statement . (string) .) @ignored
(raise_statement (call arguments: (_) @ignored))
((assignment left: (identifier) @_name) @ignored (#match? @_name "^(__\\w+__|_*(msg|message|error_message))$"))
((if_statement condition: (_) @_test) @ignored (#match? @_test "TYPE_CHECKING|^__name__ |^sys\\.(version_info|platform)|^os\\.name"))
((expression_statement (call function: (_) @_callee)) @ignored
  (#match? @_callee "(?i)^(\\w+\\.)*(_*log(ger|ging)?\\.\\w+|warn|sleep)$"))
