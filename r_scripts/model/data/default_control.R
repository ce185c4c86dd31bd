# The arm that coxph() would take as the reference. A numeric companion such as TRTPN may have
# reordered the arms, but it does not say which is the control: many trials code the drug first.
default_control <- function(arms, is_reordered) (if (is_reordered) text_order(arms) else arms)[1]
