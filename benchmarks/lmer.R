# Rscript lmer.R MODEL FOLDER: a line of p-values for each CSV file in the folder.
suppressMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
for (file in list.files(arguments[2], full.names = TRUE)) {
  trials <- read.csv(file)
  trials$load <- (trials$load == "a") - 0.5
  trials$group <- (trials$group == "x") - 0.5
  trials$rt <- trials$rt - mean(trials$rt)
  fit <- lmer(as.formula(arguments[1]), trials, control = lmerControl(calc.derivs = FALSE))
  cat(coef(summary(fit))[c("load", "group", "rt", "load:group"), "Pr(>|t|)"], sep = ",")
  cat("\n")
}
