# Usage: Rscript limma.R VALUES SAMPLES RESULT counts|log
# Writes limma's log fold changes and t, and prints the median CPU seconds of the fit.
suppressMessages(library(edgeR))
arguments <- commandArgs(trailingOnly = TRUE)
values <- as.matrix(read.csv(arguments[1]))
samples <- read.csv(arguments[2])
formula <- if (any(samples$block > 0)) ~ positive + factor(block) else ~positive
design <- model.matrix(formula, samples)

fit_genes <- function() {
  if (arguments[4] == "counts") values <- voom(calcNormFactors(DGEList(values)), design)
  topTable(eBayes(lmFit(values, design)), coef = "positive", number = Inf, sort.by = "none")
}
write.csv(fit_genes(), arguments[3], row.names = FALSE)
cat(median(replicate(3, sum(system.time(fit_genes())[1:2]))))
