(binary operator: ["<" "<=" ">" ">="] @boundary)
(binary operator: ["==" "!="] @equality)
(binary operator: ["&&" "||" "and" "or"] @logic)
(binary operator: ["+" "-" "*"] @arithmetic)
[(if condition: (_) @condition) (elsif condition: (_) @condition) (unless condition: (_) @condition)
  (conditional condition: (_) @condition)]
[(if_modifier body: (_) @body condition: (_) @condition) (unless_modifier body: (_) @body condition: (_) @condition)]
(return (_) @returned)
(integer) @number
[(true) (false)] @truth
(method body: (_ [(call) (operator_assignment)] @statement))

(comment) @ignored
((call method: (_) @_callee arguments: (_) @ignored) (#any-of? @_callee "raise" "fail" "sleep"))
((call) @ignored (#match? @ignored "^(require|warn\\b|(\\w+\\.)*@?logger\\.)"))
