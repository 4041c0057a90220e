AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Notes:
    Type: AWS::DynamoDB::Table
    Properties: &table
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}
  Users: {Type: AWS::DynamoDB::Table, Properties: *table}
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
  Everything:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: everything
      Roles: [{Ref: Role}]
      PolicyDocument:
        Statement: [{Effect: Allow, Action: "dynamodb:*", Resource: "*"}]
  Remover:
    Type: AWS::Lambda::Function
    Properties:
      Role: {"Fn::GetAtt": [Role, Arn]}
      Code: {S3Bucket: code, S3Key: remover.zip}
      Runtime: python3.13
      Handler: app.handle
  Indexer:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt Role.Arn
      Runtime: nodejs22.x
      Handler: index.handle
      Environment: {Variables: {TABLE: !Ref Users}}
      Code: {ZipFile: "exports.handle = e => { seen.delete(e.id); return db.send(new UpdateCommand(e)) }"}
  Feed:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {FunctionName: !Ref Indexer, EventSourceArn: !GetAtt Notes.StreamArn, StartingPosition: LATEST}
  Api: {Type: AWS::ApiGateway::RestApi, Properties: {Name: notes}}
  NotesPath:
    Type: AWS::ApiGateway::Resource
    Properties: {RestApiId: !Ref Api, ParentId: !GetAtt Api.RootResourceId, PathPart: notes}
  NotePath:
    Type: AWS::ApiGateway::Resource
    Properties: {RestApiId: !Ref Api, ParentId: !Ref NotesPath, PathPart: "{id}"}
  Remove:
    Type: AWS::ApiGateway::Method
    Properties:
      RestApiId: !Ref Api
      ResourceId: !Ref NotePath
      HttpMethod: DELETE
      Integration:
        Type: AWS_PROXY
        IntegrationHttpMethod: POST
        Uri: !Sub ["arn:aws:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${arn}/invocations", {arn: !GetAtt Remover.Arn}]
  Add:
    Type: AWS::ApiGateway::Method
    Properties:
      RestApiId: !Ref Api
      ResourceId: !Ref NotesPath
      HttpMethod: POST
      Integration:
        Type: AWS
        IntegrationHttpMethod: POST
        Credentials: !GetAtt Role.Arn
        Uri: !Sub "arn:aws:apigateway:${AWS::Region}:dynamodb:action/UpdateItem"
        RequestTemplates:
          application/json: !Join ["", ['{"TableName": "', !Ref Notes, '", "Key": {}}']]
