// Starts Swagger UI from a file, since the content security policy allows no inline script.
const reference = document.getElementById("reference");

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
});
