# Runs Bioconductor's SPIA on the tables in a directory. Prints the elapsed time and saves the results.
directory <- paste0(commandArgs(TRUE)[1], "/")
links <- read.csv(paste0(directory, "links.csv"), colClasses = "character")
genes <- read.csv(paste0(directory, "genes.csv"), colClasses = c(gene = "character"))
unused <- c(
  "compound", "binding/association", "expression", "activation_phosphorylation", "phosphorylation",
  "inhibition_phosphorylation", "inhibition_dephosphorylation", "dissociation", "dephosphorylation",
  "activation_dephosphorylation", "state change", "activation_indirect effect", "ubiquination",
  "inhibition_ubiquination", "expression_indirect effect", "inhibition_indirect effect",
  "repression", "dissociation_phosphorylation", "indirect effect_phosphorylation",
  "activation_binding/association", "indirect effect", "activation_compound",
  "activation_ubiquination"
)
path.info <- lapply(split(links, links$pathway), function(edges) {
  names <- sort(unique(c(edges$source, edges$target)))
  zeros <- matrix(0, length(names), length(names), dimnames = list(names, names))
  make_adjacency <- function(sign) replace(zeros, as.matrix(edges[edges$sign == sign, c("target", "source")]), 1)
  c(
    sapply(unused, function(relation) zeros, simplify = FALSE),
    list(activation = make_adjacency("1"), inhibition = make_adjacency("-1"), title = "", NumberOfReactions = 0)
  )
})
save(path.info, file = paste0(directory, "hsaSPIA.RData"))

changed <- genes[genes$significant == 1, ]
changes <- setNames(changed$log_fc, changed$gene)
timing <- system.time(results <- SPIA::spia(changes, genes$gene, data.dir = directory, verbose = FALSE))
write.csv(results, paste0(directory, "results.csv"))
cat(timing[["elapsed"]])
