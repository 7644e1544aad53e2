# Writes workspace.RData, whose values are made up.
pupil <- data.frame(ID = "José", Trial = rep(1:2, each = 4), Type = gl(2, 4, labels = c("easy", "hard")), Time = 0:3 * 20)
pupil$L <- scale(c(3, 3.5, NA, 4.5, 5, 5.5, 6, 6.5), center = FALSE, scale = FALSE)
pupil$both <- cbind(1:8, 1:8)
twice <- function(x) 2 * x
model <- lm(L ~ Time, pupil)
save.image("workspace.RData")
